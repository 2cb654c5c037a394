// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/terminal/snapshot.h"

#include <xxhash.h>

#include "util/alloc.h"
#include "util/scope.h"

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
	rows_fini(&snapshot->inclusive_rows);
	vec_for_each(annotation, &snapshot->annotations) {
		annotation_fini(*annotation);
		free(*annotation);
	}
	vec_fini(&snapshot->annotations);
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
	struct rows *rows =
		grouping->children ? &snapshot->inclusive_rows : &snapshot->rows[grouping->keys[0]];
	scoped(warnings_fini) warning_vec cautions = { 0 };

	if (rows->profile)
		return rows;
	if (grouping_check(grouping, snapshot->profile->catalog, err) < 0 ||
	    rows_init(rows, snapshot->profile, grouping, err) < 0) {
		rows_fini(rows);
		rows->profile = NULL;
		return NULL;
	}
	grouping_cautions(grouping, snapshot->profile, &cautions);
	vec_for_each(caution, &cautions)
		warnings_add(&snapshot->warnings, "%s", *caution);
	return rows;
}

struct call_tree *snapshot_whole_tree(struct snapshot *snapshot, struct error *err)
{
	int counter = profile_default_measure(snapshot->profile);
	const struct call_tree_options options = { TREE_WHOLE, .sort_by = counter };
	struct call_tree *tree = &snapshot->whole_tree;

	if (tree->profile || call_tree_init(tree, snapshot->profile, &options, err) == 0)
		return tree;
	call_tree_fini(tree);
	tree->profile = NULL;
	return NULL;
}

struct annotation *snapshot_annotation(struct snapshot *snapshot, uint32_t function,
				       struct error *err)
{
	struct annotation *annotation;

	vec_for_each(known, &snapshot->annotations) {
		if ((*known)->function == function)
			return *known;
	}
	annotation = alloc_one(struct annotation);
	if (annotation_init(annotation, snapshot->profile, snapshot->lookup, function, err) < 0) {
		annotation_fini(annotation);
		free(annotation);
		return NULL;
	}
	vec_push(&snapshot->annotations, annotation);
	return annotation;
}

uint64_t function_identity(const struct functions *functions, uint32_t function)
{
	const struct function *of = &functions->all.items[function];
	const uint32_t names[] = { of->name, of->module, of->file };
	uint64_t hash = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *text = catalog_text(functions->catalog, names[i]);

		hash = XXH3_64bits_withSeed(text, strlen(text), hash);
	}
	return hash;
}

uint32_t snapshot_find_function(const struct snapshot *snapshot, uint64_t identity)
{
	const struct functions *functions = snapshot->profile->functions;

	for (uint32_t id = 1; id < functions->all.count; id++) {
		if (function_identity(functions, id) == identity)
			return id;
	}
	return 0;
}

/* For each node, a hash of the functions on the way to it. To be freed. */
static uint64_t *hash_paths(const struct call_tree *tree)
{
	const struct functions *functions = tree->profile->functions;
	auto_free uint64_t *identities = alloc_zeroed(functions->all.count, sizeof(*identities));
	uint64_t *paths = alloc_zeroed(tree->nodes.count, sizeof(*paths));

	for (uint32_t id = 1; id < functions->all.count; id++)
		identities[id] = function_identity(functions, id);
	for (uint32_t id = 1; id < tree->nodes.count; id++)
		paths[id] = hash_mix(paths[tree->nodes.items[id].parent],
				     identities[tree->nodes.items[id].function]);
	return paths;
}

uint32_t *match_tree_nodes(const struct call_tree *old, const struct call_tree *new)
{
	auto_free uint64_t *old_paths = hash_paths(old);
	auto_free uint64_t *new_paths = hash_paths(new);
	uint32_t *matches = alloc_zeroed(old->nodes.count, sizeof(*matches));
	scoped(map_fini) struct map by_path = { 0 };

	for (uint32_t id = 1; id < new->nodes.count; id++)
		map_set(&by_path, new_paths[id], id);
	for (uint32_t id = 1; id < old->nodes.count; id++)
		matches[id] = map_get(&by_path, old_paths[id]);
	return matches;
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
