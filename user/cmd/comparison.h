/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_COMPARISON_H
#define CMD_COMPARISON_H

/* Two inputs, read and compared as diff's options ask. */

#include "cmd/diff_options.h"
#include "cmd/reader.h"
#include "output/diff/pair.h"

/* Set ->options and ->in_suite, and zero the rest. It needs comparison_fini() whatever happens. */
struct comparison {
	const struct diff_options *options;
	bool in_suite;
	struct reader readers[SIDE_COUNT];
	struct matching matching;
	struct diff_table changes;

	/* Set by comparison_judge(). */
	gate_vec gates;
	warning_vec cautions;
	struct diff_metrics metrics;
	struct diff_view view;
};

int comparison_read(struct comparison *pair, char *const *paths, struct error *err);

/* The same with no rows and no warnings, for a first look. */
int comparison_read_totals(struct comparison *pair, char *const *paths, struct error *err);

/* The counter to rank by: --sort's, a failed gate's, another gate's, or the first. */
int comparison_lead_counter(const struct comparison *pair, struct error *err);

/* Judge the gates, and rank the rows. */
int comparison_judge(struct comparison *pair, struct error *err);

void comparison_fini(struct comparison *pair);

#endif
