/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_CALL_TREE_H
#define OUTPUT_CALL_TREE_H

/* What report prints for --callers, --callees and --tree. */

#include "analyse/views/call_tree.h"
#include "output/table.h"

/*
 * For people, an indented tree; else rows with a "depth", each before its children. A node shows its
 * first @most children, but for slivers, and people get a chain of calls on one line. If @most is 0,
 * nothing is hidden or folded. Returns the number of hidden branches, which CSV has no place for.
 */
size_t call_tree_write(const struct call_tree *tree, size_t most, const warning_vec *cautions,
		       enum table_format format, const struct terminal *terminal);

/* Cells for a node's @value: its share of the total, and the amount with any mark. */
void call_tree_share_cell(const struct profile *profile, int counter, uint64_t value,
			  struct table *table);
void call_tree_amount_cell(const struct profile *profile, size_t counter, uint64_t value,
			   struct table *table);

#endif
