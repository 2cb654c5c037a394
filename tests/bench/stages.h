/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TESTS_BENCH_STAGES_H
#define TESTS_BENCH_STAGES_H

/* What "pmccollect record" does with events, for the benchmarks' own sources of them. */

#include "elf/symbols/symbolizer.h"
#include "store/writer.h"
#include "unwind/stage.h"

struct stages {
	struct catalog catalog;
	struct lookup_options lookup;
	struct elf_files *files;
	struct symbolizer *symbolizer;
	struct frame_namer namer;
	struct writer *writer;
	struct stack_stage *stacks;
	uint64_t flush_due_ns;
	struct error error;
};

/* All of these end the program on a failure. */
void stages_open(struct stages *stages, const char *path);
void stages_close(struct stages *stages);

/* Flush as often as a live session would, by the recorded time. */
void stages_tick(struct stages *stages, uint64_t elapsed_ns);

/* Pass on the @result of a call that was given the stages' error. */
void stages_check(const struct stages *stages, int result);

#endif
