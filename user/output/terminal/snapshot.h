/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_TERMINAL_SNAPSHOT_H
#define OUTPUT_TERMINAL_SNAPSHOT_H

/* One reading of the input, and the views that have been made of it so far. Screens share it. */

#include "analyse/views/call_tree.h"
#include "analyse/views/metric.h"
#include "output/diff/pair.h"

/* Whoever reads the input fills in the first part, and zeroes the rest. */
struct snapshot {
	struct profile *profile;
	const struct lookup_options *lookup;
	metric_vec metrics;
	warning_vec warnings;
	char *title; /* NULL for report's heading */
	char *status; /* a line below it; or NULL */
	bool is_faded; /* its runs are the slices of one, and weigh less with age */

	/* Only in a comparison, whose new side is the profile. */
	struct diff_table *changes;
	struct diff_view *view;

	void (*free)(struct snapshot *snapshot); /* the profile, the comparison, and itself */

	/* Private. */
	unsigned int other_holders;
	struct rows rows[2]; /* without children, and with */
	struct call_tree whole_tree;
};

/* Both take NULL. A new snapshot is held once. */
struct snapshot *snapshot_hold(struct snapshot *snapshot);
void snapshot_release(struct snapshot *snapshot);

/* Both are kept for the next call, so @grouping must have the same keys. NULL with @err set. */
struct rows *snapshot_rows(struct snapshot *snapshot, const struct grouping *grouping,
			   struct error *err);
struct call_tree *snapshot_whole_tree(struct snapshot *snapshot, struct error *err);

/* Add what the input has warned of since the last call, such as a binary that is missing. */
void snapshot_gather_warnings(struct snapshot *snapshot);

#endif
