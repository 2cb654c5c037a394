// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/thinning.h"

#include "util/alloc.h"
#include "util/scope.h"

struct ordered_cell {
	uint64_t stratum; /* only cells with the same may be joined */
	uint32_t node;
	uint32_t row;
	double share;
};

static int compare_cells(const void *left, const void *right)
{
	const struct ordered_cell *a = left, *b = right;

	return ORDER(a->stratum, b->stratum) ?: ORDER(a->node, b->node) ?: ORDER(a->row, b->row);
}

static struct ordered_cell *order_cells(const struct sums *cells, const struct html_model *model,
					double least_share)
{
	struct ordered_cell *order = alloc_zeroed(cells->keys.count, sizeof(*order));

	for (uint32_t row = 0; row < cells->keys.count; row++) {
		const uint32_t *key = cells->keys.items[row].parts;
		double share = html_share_of(model, sums_of(cells, row));
		bool stays = share >= least_share || key[CELL_PLACE] == PLACE_REFUSED;

		order[row] = (struct ordered_cell){
			stays ? pair_key(UINT32_MAX, row) :
				pair_key(key[CELL_TRACK], key[CELL_BIN]),
			model->kept_places.keys.items[key[CELL_PLACE]].parts[PLACE_NODE], row, share
		};
	}
	qsort(order, cells->keys.count, sizeof(*order), compare_cells);
	return order;
}

/* The draw depends only on the cells, so an export can be repeated. */
static const struct ordered_cell *draw_cell(const struct ordered_cell *first,
					    const struct ordered_cell *end, double share)
{
	double left = share * (double)hash_mix(hash_mix(0, first->row), first->stratum) * 0x1p-64;

	while (first + 1 < end && (left -= first->share) >= 0)
		first++;
	return first;
}

void cells_thin(struct sums *cells, const struct html_model *model, double least_share)
{
	auto_free struct ordered_cell *order = order_cells(cells, model, least_share);
	size_t count = cells->keys.count;
	struct sums thin = { .width = cells->width };

	for (size_t first = 0, end = 0; first < count; first = end) {
		const uint32_t *key;
		double share = 0;
		uint32_t row;

		do
			share += order[end++].share;
		while (end < count && share < least_share &&
		       order[end].stratum == order[first].stratum);
		key = cells->keys.items[draw_cell(order + first, order + end, share)->row].parts;
		row = sums_row(&thin, key[CELL_PLACE], key[CELL_TRACK], key[CELL_BIN]);
		for (size_t at = first; at < end; at++)
			sums_add(&thin, row, sums_of(cells, order[at].row));
	}
	sums_fini(cells);
	*cells = thin;
}
