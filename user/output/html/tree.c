// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/functions.h"
#include "util/alloc.h"
#include "util/scope.h"

#define LEAST_NODE_BYTES strlen("0,0,0,")

/* Fills @nodes with those that are wide enough, in preorder, and starts the numbers afresh. */
static void choose_nodes(struct html_model *model, id_vec *nodes)
{
	const struct flame *flame = &model->view->flame;
	uint32_t at = FLAME_ROOT;
	bool is_kept;

	numbering_fini(&model->functions);
	numbering_fini(&model->kept_lines);
	numbering_fini(&model->files);
	numbering_add(&model->kept_lines, 0);
	vec_extend(&model->node_numbers, flame->nodes.count);
	do {
		is_kept = model->node_shares.items[at] >= model->least_share;
		if (is_kept) {
			model->node_numbers.items[at] = nodes->count;
			vec_push(nodes, at);
		}
	} while ((at = flame_next(flame, FLAME_ROOT, at, is_kept)));
	numbering_add(&model->functions, html_function_of_node(model, FLAME_ROOT));
	numbering_add(&model->functions, model->smaller);
}

/* A narrow node's cost goes to its nearest wide caller, but stays its function's if that is large. */
static void merge_places(struct html_model *model)
{
	const struct flame *flame = &model->view->flame;
	auto_free uint32_t *kept = alloc_zeroed(flame->nodes.count, sizeof(*kept));
	double least_share = model->least_share;

	sums_fini(&model->kept_places);
	model->kept_places.width = model->places.width;
	for (uint32_t node = 0; node < flame->nodes.count; node++)
		kept[node] = model->node_shares.items[node] >= least_share ?
				     node :
				     kept[flame->nodes.items[node].parent];
	for (size_t place = 0; place < model->places.keys.count; place++) {
		const uint32_t *key = model->places.keys.items[place].parts;
		uint32_t node = key[PLACE_NODE], function = key[PLACE_FUNCTION];
		uint32_t line = key[PLACE_LINE], row;

		if (kept[node] != node && model->function_shares.items[function] < least_share)
			function = model->smaller;
		if (function == model->smaller || model->line_shares.items[line] < least_share)
			line = 0;
		row = sums_row(&model->kept_places, model->node_numbers.items[kept[node]],
			       numbering_add(&model->functions, function),
			       numbering_add(&model->kept_lines, line));
		sums_add(&model->kept_places, row, sums_of(&model->places, place));
		*vec_slot(&model->place_numbers, place) = row;
	}
}

static void write_nodes(struct json *json, struct html_model *model, const id_vec *nodes)
{
	const struct flame *flame = &model->view->flame;

	json_begin_object(json, "nodes");
	json_begin_array(json, "depth");
	vec_for_each(node, nodes)
		json_u64(json, NULL, flame->nodes.items[*node].depth);
	json_end_array(json);
	json_begin_array(json, "function");
	vec_for_each(node, nodes)
		json_u64(json, NULL,
			 numbering_add(&model->functions, html_function_of_node(model, *node)));
	json_end_array(json);
	json_begin_array(json, "inlined");
	vec_for_each(node, nodes)
		json_u64(json, NULL, flame_frame(flame, *node)->inlined);
	json_end_array(json);
	json_end_object(json);
}

static void write_lines(struct json *json, struct html_model *model)
{
	scoped(sums_fini) struct sums lines = { 0 };

	vec_for_each(line, &model->kept_lines.ids) {
		const uint32_t *key = model->lines.keys.items[*line].parts;

		sums_row(&lines, numbering_add(&model->functions, key[LINE_FUNCTION]),
			 numbering_add(&model->files, key[LINE_FILE]), key[LINE_NUMBER]);
	}
	sums_write(json, "lines", &lines, (const char *const[]){ "function", "file", "number" });
	json_begin_array(json, "files");
	vec_for_each(file, &model->files.ids)
		html_text(json, NULL, catalog_text(model->profile->catalog, *file));
	json_end_array(json);
}

/* False, having written nothing, if what has the model's least share is too much. */
static bool try_tree(struct json *json, struct html_model *model, struct function_facts *facts,
		     size_t most_bytes)
{
	scoped(html_draft_fini) struct html_draft draft;
	auto_vec id_vec nodes = { 0 };

	html_draft_init(&draft);
	choose_nodes(model, &nodes);
	if (nodes.count * LEAST_NODE_BYTES > most_bytes)
		return false;
	merge_places(model);
	if (nodes.count * LEAST_NODE_BYTES + sums_least_bytes(&model->kept_places) > most_bytes)
		return false;
	json_real(&draft.json, "least_share", model->least_share);
	write_nodes(&draft.json, model, &nodes);
	sums_write(&draft.json, "places", &model->kept_places,
		   (const char *const[]){ "node", "function", "line" });
	write_lines(&draft.json, model);
	function_facts_write(facts, &draft, most_bytes);
	if (html_draft_size(&draft) > most_bytes && nodes.count > 1)
		return false;
	html_draft_keep(&draft, json, "tree");
	return true;
}

/* The least share that anything has. Merging what is under that would change nothing. */
static double narrowest(const struct html_model *model)
{
	double least = 1;

	vec_for_each(share, &model->node_shares)
		least = *share > 0 ? MIN(least, *share) : least;
	vec_for_each(share, &model->line_shares)
		least = *share > 0 ? MIN(least, *share) : least;
	return least;
}

int html_tree(struct json *json, struct html_model *model, size_t most_bytes, struct error *err)
{
	scoped(function_facts_fini) struct function_facts facts;
	double least = narrowest(model);

	if (function_facts_init(&facts, model, err) < 0)
		return error_result(err);
	while (!try_tree(json, model, &facts, most_bytes)) {
		do
			model->least_share = html_next_share(model->least_share);
		while (model->least_share <= least);
	}
	return 0;
}
