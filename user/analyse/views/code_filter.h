/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_CODE_FILTER_H
#define ANALYSE_VIEWS_CODE_FILTER_H

/*
 * --no-kernel, --module and --function. The other filters select windows, which are counted. These
 * look at stacks, so a profile applies them only after its counts have been split among those.
 */

#include "analyse/ledger/filter.h"
#include "analyse/views/functions.h"

struct code_filter {
	bool drops_kernel;
	bool selects; /* there is a --module or a --function */
	bool has_refused; /* some stack */
	bool has_selected;

	/* Private. Verdicts are 0 until known. */
	const struct filter_options *options;
	struct functions *functions;
	id_vec modules, names;
	byte_vec function_verdicts, frame_verdicts, stack_verdicts;
	id_vec user_stacks; /* by stack; the id plus one */
	id_vec pending;
};

/* @functions must outlive it. */
void code_filter_init(struct code_filter *filter, const struct filter *of,
		      struct functions *functions);
void code_filter_fini(struct code_filter *filter);

/* @stack as it is shown: under --no-kernel its user frames, or "[kernel]" if it has none. */
uint32_t code_filter_stack(struct code_filter *filter, uint32_t stack);

/* Whether the innermost frame of @stack passes: its function, or one that is inlined there. */
bool code_filter_selects(struct code_filter *filter, uint32_t stack);

/* Whether any of its frames does. */
bool code_filter_selects_within(struct code_filter *filter, uint32_t stack);

bool code_filter_has_frame(struct code_filter *filter, uint32_t frame);
bool code_filter_has_function(struct code_filter *filter, uint32_t function);

/* After the last stack: each name that matched nothing though others did, as a misspelt one would. */
void code_filter_cautions(const struct code_filter *filter, warning_vec *out);

#endif
