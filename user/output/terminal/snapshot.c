// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/terminal/snapshot.h"

struct snapshot *snapshot_hold(struct snapshot *snapshot)
{
	if (snapshot)
		snapshot->other_holders++;
	return snapshot;
}

void snapshot_release(struct snapshot *snapshot)
{
	if (!snapshot || snapshot->other_holders--)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(snapshot->rows); i++)
		rows_fini(&snapshot->rows[i]);
	call_tree_fini(&snapshot->whole_tree);
	metrics_fini(&snapshot->metrics);
	warnings_fini(&snapshot->warnings);
	free(snapshot->title);
	free(snapshot->status);
	snapshot->free(snapshot);
}

struct rows *snapshot_rows(struct snapshot *snapshot, const struct grouping *grouping,
			   struct error *err)
{
	struct rows *rows = &snapshot->rows[grouping->children];

	if (rows->profile || rows_init(rows, snapshot->profile, grouping, err) == 0)
		return rows;
	rows_fini(rows);
	rows->profile = NULL;
	return NULL;
}

struct call_tree *snapshot_whole_tree(struct snapshot *snapshot, struct error *err)
{
	const struct call_tree_options options = { .kind = TREE_WHOLE };
	struct call_tree *tree = &snapshot->whole_tree;

	if (tree->profile || call_tree_init(tree, snapshot->profile, &options, err) == 0)
		return tree;
	call_tree_fini(tree);
	tree->profile = NULL;
	return NULL;
}

static void take_warnings(struct snapshot *snapshot, struct catalog *catalog)
{
	vec_for_each(warning, &catalog->warnings)
		warnings_add(&snapshot->warnings, "%s", *warning);
	warnings_fini(&catalog->warnings);
}

void snapshot_gather_warnings(struct snapshot *snapshot)
{
	take_warnings(snapshot, snapshot->profile->catalog);
	if (snapshot->changes)
		take_warnings(snapshot, snapshot->changes->matching->profiles[SIDE_BASE]->catalog);
}
