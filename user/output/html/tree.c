// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/data.h"

#include <math.h>

#include "util/alloc.h"
#include "util/scope.h"

#define MOST_BYTES 4500000
#define NODE_BYTES sizeof("65535,1000000,")
#define FRAME_BYTES sizeof("{'name':,'module':,'inlined':false},")

struct ranked_node {
	double share; /* its largest, in any column */
	uint32_t node;
};

/* A caller is never narrower than its callee, and has the smaller id, so it comes first. */
static int compare_ranks(const void *left, const void *right)
{
	const struct ranked_node *a = left, *b = right;

	return ORDER(b->share, a->share) ?: ORDER(a->node, b->node);
}

static struct ranked_node *rank_nodes(const struct flame *flame)
{
	struct ranked_node *ranks = alloc_zeroed(flame->nodes.count, sizeof(*ranks));

	for (uint32_t node = 0; node < flame->nodes.count; node++) {
		ranks[node].node = node;
		for (size_t i = 0; i < flame->column_count; i++)
			ranks[node].share = fmax(ranks[node].share,
						 (double)flame_value(flame, node, i) /
							 (double)flame_value(flame, FLAME_ROOT, i));
	}
	qsort(ranks, flame->nodes.count, sizeof(*ranks), compare_ranks);
	return ranks;
}

static const char *module_of(const struct flame *flame, const struct flame_frame *frame)
{
	return frame->module ? strings_text(&flame->strings, frame->module) : NULL;
}

/* Marks the nodes that fit the budget, writes their frames, and numbers those from 1. */
static void choose_nodes(struct json *json, const struct flame_view *view, bool *is_kept,
			 uint32_t *frame_numbers)
{
	const struct flame *flame = &view->flame;
	auto_free struct ranked_node *ranks = rank_nodes(flame);
	uint32_t frame_count = 0;
	size_t size = 0;

	json_begin_array(json, "frames");
	for (size_t i = 0; i < flame->nodes.count && size < MOST_BYTES; i++) {
		uint32_t node = ranks[i].node,
			 *number = &frame_numbers[flame->nodes.items[node].frame];
		const struct flame_frame *frame = flame_frame(flame, node);

		is_kept[node] = true;
		size += NODE_BYTES;
		for (size_t column = 0; column < flame->column_count; column++)
			size += html_number_size(flame_view_value(view, node, column));
		if (*number)
			continue;
		*number = ++frame_count;
		size += FRAME_BYTES + html_text_size(flame_name(flame, node)) +
			html_text_size(module_of(flame, frame));
		json_begin_object(json, NULL);
		html_text(json, "name", flame_name(flame, node));
		html_text(json, "module", module_of(flame, frame));
		json_bool(json, "inlined", frame->inlined);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_columns(struct json *json, const char *key, const struct flame_view *view,
			  const id_vec *nodes, size_t first)
{
	json_begin_array(json, key);
	for (size_t column = first; column < first + view->count; column++) {
		json_begin_array(json, NULL);
		vec_for_each(node, nodes)
			json_real(json, NULL, flame_view_value(view, *node, column));
		json_end_array(json);
	}
	json_end_array(json);
}

void html_tree(struct json *json, const struct flame_view *view)
{
	const struct flame *flame = &view->flame;
	auto_free bool *is_kept = alloc_zeroed(flame->nodes.count, sizeof(*is_kept));
	auto_free uint32_t *frame_numbers = alloc_zeroed(flame->frames.count, sizeof(uint32_t));
	auto_vec id_vec nodes = { 0 };
	uint32_t at = FLAME_ROOT;

	choose_nodes(json, view, is_kept, frame_numbers);
	do {
		if (is_kept[at])
			vec_push(&nodes, at);
	} while ((at = flame_next(flame, FLAME_ROOT, at, is_kept[at])));

	json_begin_object(json, "tree");
	json_u64(json, "omitted", flame->nodes.count - nodes.count);
	json_begin_array(json, "depth");
	vec_for_each(node, &nodes)
		json_u64(json, NULL, flame->nodes.items[*node].depth);
	json_end_array(json);
	json_begin_array(json, "frame");
	vec_for_each(node, &nodes)
		json_u64(json, NULL, frame_numbers[flame->nodes.items[*node].frame] - 1);
	json_end_array(json);
	write_columns(json, "values", view, &nodes, 0);
	if (view->matching)
		write_columns(json, "base", view, &nodes, view->count);
	json_end_object(json);
}
