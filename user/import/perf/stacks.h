/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_STACKS_H
#define IMPORT_PERF_STACKS_H

/* From a sample's call chain, branches, registers and stack dump to what the unwinder takes. */

#include "import/perf/fields.h"

/* Those that perf asks for, as a mask of its own numbers. */
#define X86_64_DEFAULT_REGISTERS 0xff0fffULL
#define ARM64_DEFAULT_REGISTERS 0x1ffffffffULL

/* A zeroed one is ready. */
struct perf_stacks {
	u64_vec kernel_chain;
	u64_vec user_chain;
	struct stack_piece piece;
	struct deferred_chain *deferred;
	bool warned_of_arch;
};

/* @raw points into the record and @stacks, and is valid until the next call. */
void perf_stacks_read(struct perf_stacks *stacks, struct catalog *catalog,
		      const struct perf_attr *attr, const struct perf_record *record,
		      const struct perf_fields *fields, struct raw_stack *raw);

/*
 * A deferred user chain is recorded on the way back to user mode, after the samples that refer to
 * it. Keep it when it is read, and forget it when its own turn comes.
 */
void perf_stacks_keep_deferred(struct perf_stacks *stacks, struct bytes body);
void perf_stacks_forget_deferred(struct perf_stacks *stacks, struct bytes body);

void perf_stacks_fini(struct perf_stacks *stacks);

#endif
