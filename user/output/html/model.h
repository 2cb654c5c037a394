/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_HTML_MODEL_H
#define OUTPUT_HTML_MODEL_H

/*
 * The page derives its graph, tables and totals from one table of places (model.js). A place is a
 * node of the flame graph, the function whose own cost it is, and a source line. That function need
 * not be the node's: it holds any inlined calls, and a wait belongs to the function that asked.
 *
 * Here a function is known by its frame in the tree, the one that is not inlined. A thing's share is
 * at least its part of each column's total. To fit the file, things under some share are merged.
 */

#include "analyse/views/time_bins.h"
#include "output/flame_view.h"
#include "output/html/sums.h"
#include "util/numbering.h"

enum {
	PLACE_NODE,
	PLACE_FUNCTION,
	PLACE_LINE
};
enum {
	LINE_FUNCTION,
	LINE_FILE,
	LINE_NUMBER
};

#define PLACE_REFUSED 0 /* the first place, which no view shows */

typedef vec_of(double) share_vec;

struct html_model {
	struct flame_view *view;
	const struct profile *profile; /* the new one, if there are two */
	struct sums places; /* with a column for each of the view's measures */
	struct sums lines; /* by innermost function, file and number; row 0 is no line */
	id_vec frame_of_line; /* one of the code's frames there */
	share_vec totals; /* by column */
	share_vec node_shares, function_shares, line_shares; /* a function's is its own cost's */
	uint32_t smaller; /* the function that stands for those that were merged */

	/* What the page has, and by which numbers. Set by html_tree(). */
	double least_share;
	struct sums kept_places;
	id_vec place_numbers, node_numbers;
	struct numbering functions, kept_lines, files;

	/* Private. */
	struct flame_adder adders[SIDE_COUNT];
	id_vec line_of_frame; /* the row plus one */
};

/* Fills the view's tree with the profiles' stacks, and those of @bins, which may be NULL. */
int html_model_init(struct html_model *model, struct flame_view *view, const struct time_bins *bins,
		    struct error *err);
void html_model_fini(struct html_model *model);

/* The place of an entry of the bins; PLACE_REFUSED if --module or --function leaves it out. */
uint32_t html_binned_place(struct html_model *model, const struct time_bins *bins, size_t entry);

uint32_t html_function_of_node(struct html_model *model, uint32_t node);

/* The next share to try, when too much has @share. */
double html_next_share(double share);

/* The largest part of its total that any of @values is, one for each column. */
double html_share_of(const struct html_model *model, const double *values);

#endif
