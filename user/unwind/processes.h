/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_PROCESSES_H
#define UNWIND_PROCESSES_H

/* The live processes and their mappings. */

#include "model/code.h"
#include "unwind/unwinder.h"

/* A thread runs on for a moment after its EXIT, so this many ended processes are kept. */
#define ENDED_PROCESSES_KEPT 1024

struct elf_files;

struct process {
	int32_t pid;
	uint32_t layout; /* its mappings' version: even, shared only by equal ones, 0 for none */
	struct address_space space;
	uint32_t program; /* the binary that was mapped first, other than a loader; or 0 */
	uint32_t life; /* not 0; it changes when the pid is reused, and at exec */
	bool has_generated_code; /* JIT code; for the kernel, BPF programs or reloaded modules */
	bool is_in_exec; /* no sample has shown the new program's registers yet */
	struct jit_habits habits;

	/* Private. */
	struct address_space program_text; /* as it was before anything covered it */
	struct address_space file_text; /* likewise, with that of libraries, which may have gone */
	bool awaits_program; /* only a loader is mapped so far */
	bool may_miss_exec; /* the start of its next exec may be among lost records */
	bool knows_all_threads;
	bool leader_has_exited;
	struct map other_threads;
};

struct processes {
	struct process kernel;

	/* Private. */
	const struct elf_files *files;
	vec_of(struct process) list;
	struct map positions; /* from a pid to its index in the list, plus one */
	uint32_t last_layout;
	uint32_t last_life;
	int32_t ended[ENDED_PROCESSES_KEPT];
	size_t ended_count;
};

/* @files, which may be NULL, helps to recognise text that has been moved. */
void processes_init(struct processes *processes, const struct elf_files *files);
void processes_fini(struct processes *processes);

/* Forget all but the kernel. */
void processes_reset(struct processes *processes);

/* NULL for an unknown @pid. Valid until the table changes. */
static inline struct process *processes_find(const struct processes *processes, int32_t pid)
{
	uint32_t position = map_get(&processes->positions, (uint32_t)pid);

	return position ? &processes->list.items[position - 1] : NULL;
}

/* Take note of a MAP, which must have its binary, and not be empty. PID_UNKNOWN is the kernel. */
void processes_map(struct processes *processes, const struct code *code, const struct event *event);

/* The old program's mappings are gone. */
void processes_begin_exec(struct processes *processes, int32_t pid);

/* After a loss of mappings: keep only the programs' own text, which nothing but an exec replaces. */
void processes_forget_libraries(struct processes *processes);

/* Take note of a FORK, EXEC, RENAME or EXIT. */
void processes_follow(struct processes *processes, const struct event *event);

#endif
