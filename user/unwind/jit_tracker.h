/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_JIT_TRACKER_H
#define UNWIND_JIT_TRACKER_H

/* The stack stage's side of generated code: it learns each process's runtime, and serves its code. */

#include "elf/symbols/files.h"
#include "unwind/processes.h"

struct jit_tracker {
	struct jit_source source; /* for the unwinder */
	struct elf_files *files;
	int32_t first_jvm; /* its pid, or 0 */

	/* The sample in hand: set these before each is unwound. */
	const struct process *process;
	const struct event *event;
};

void jit_tracker_init(struct jit_tracker *tracker, struct elf_files *files);

/* Take note of a MAP @event that @process has just followed. */
void jit_tracker_follow(struct jit_tracker *tracker, struct process *process,
			const struct event *event);

#endif
