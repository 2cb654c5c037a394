/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_TERMINAL_SNAPSHOT_H
#define OUTPUT_TERMINAL_SNAPSHOT_H

/* One reading of the input, and the views that have been made of it so far. Screens share it. */

#include "analyse/views/annotation.h"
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
	struct rows rows[KEY_COUNT], inclusive_rows;
	vec_of(struct annotation *) annotations;
	struct call_tree whole_tree;
};

/* Both take NULL. A new snapshot is held once. */
struct snapshot *snapshot_hold(struct snapshot *snapshot);
void snapshot_release(struct snapshot *snapshot);

/* Each is kept for the next call. @grouping has one key. NULL with @err set. */
struct rows *snapshot_rows(struct snapshot *snapshot, const struct grouping *grouping,
			   struct error *err);
struct call_tree *snapshot_whole_tree(struct snapshot *snapshot, struct error *err);
struct annotation *snapshot_annotation(struct snapshot *snapshot, uint32_t function,
				       struct error *err);

/* Ids differ from one snapshot to the next. This hash of its names does not. */
uint64_t function_identity(const struct functions *functions, uint32_t function);

/* 0 if it has none such. */
uint32_t snapshot_find_function(const struct snapshot *snapshot, uint64_t identity);

/* For each node of @old, that of @new with the same path, or else 0. To be freed. */
uint32_t *match_tree_nodes(const struct call_tree *old, const struct call_tree *new);

/* Add what the input has warned of since the last call, such as a binary that is missing. */
void snapshot_gather_warnings(struct snapshot *snapshot);

#endif
