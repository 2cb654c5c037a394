/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_JIT_DUMP_H
#define ELF_SYMBOLS_JIT_DUMP_H

/*
 * The contents of a jitdump, the jit-PID.dump in which a JIT compiler logs each function that it makes
 * or moves: the time, the name, the machine code, and perhaps source lines and CFI.
 */

#include "elf/dwarf/cfi.h"

struct jit_dump;

/* A function at one of its places. It lasts as long as its dump. */
struct jit_function {
	uint64_t time_ns; /* from when it was there */
	struct segment text;
	const char *name;

	/* Private. */
	struct jit_function *moved_from;
	struct jit_details *details;
};

struct jit_dump *jit_dump_new(void);

/* Takes NULL. */
void jit_dump_free(struct jit_dump *dump);

/* Take the file's next bytes. A record waits until all of it has come. */
void jit_dump_feed(struct jit_dump *dump, const uint8_t *data, size_t size);

/* NULL, or why no more of it is read, to follow the file's name in a sentence. */
const char *jit_dump_problem(const struct jit_dump *dump);

/* Whether the bytes so far end inside a record. */
bool jit_dump_is_cut(const struct jit_dump *dump);

/* False if the header says that the times are the processor's, and not CLOCK_MONOTONIC. */
bool jit_dump_is_monotonic(const struct jit_dump *dump);

/* The time of the last function so far, or 0. */
uint64_t jit_dump_last_time(const struct jit_dump *dump);

/* The function that was at @address at @time_ns, or NULL. Ask in the order of time. */
const struct jit_function *jit_dump_find_at(struct jit_dump *dump, uint64_t address,
					    uint64_t time_ns);

/* The only function that has ever been at @address, or NULL. */
const struct jit_function *jit_dump_find(const struct jit_dump *dump, uint64_t address);

/* Whether any has been between @start and @end. */
bool jit_dump_overlaps(const struct jit_dump *dump, uint64_t start, uint64_t end);

/* @function is known to have been overwritten, though the dump has not said so yet. */
void jit_dump_forget(struct jit_dump *dump, const struct jit_function *function);

/* The source line of @address, with its @file; or 0. */
uint32_t jit_function_line(const struct jit_function *function, uint64_t address,
			   const char **file);

/* The CFI row for @address, if the function came with one. */
bool jit_function_row(const struct jit_function *function, uint64_t address, struct cfi_row *row);

#endif
