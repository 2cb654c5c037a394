/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_STACK_QUALITY_H
#define ANALYSE_VIEWS_STACK_QUALITY_H

/* How well the selected samples were unwound, by process and by binary. It takes tagged events. */

#include "analyse/ledger/accounting.h"

struct process_quality {
	uint32_t leader; /* a thread of the catalog */
	uint64_t samples;
	uint64_t judged; /* those whose input says whether they are complete */
	uint64_t complete;
	uint32_t max_frames;
	enum unwind_method last_method;
	enum unwind_method worst_method;
};

/* Samples in a binary; or, with a cause, the incomplete stacks that end in it. */
struct binary_count {
	uint32_t binary;
	enum stack_end cause;
	uint64_t samples;
};

struct stack_quality {
	struct sink sink;
	struct accounting *accounting; /* sees the same events, for the ledger */
	uint64_t switches; /* those that the filters keep */
	uint64_t trusting; /* samples that needed --call-graph fp */

	/* Each by falling samples, once stack_quality_finish() has run. */
	vec_of(struct process_quality) processes;
	vec_of(struct binary_count) binaries;
	vec_of(struct binary_count) incomplete;
	struct process_quality total;

	/* Private. */
	struct catalog *catalog;
	uint32_t truncated_frame;
	struct map process_ids, incomplete_ids;
	id_vec outer_stacks; /* by stack */
};

void stack_quality_init(struct stack_quality *quality, struct catalog *catalog,
			const struct filter *filter);
void stack_quality_finish(struct stack_quality *quality);
void stack_quality_fini(struct stack_quality *quality);

#endif
