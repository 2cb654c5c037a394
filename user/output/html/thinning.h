/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_HTML_THINNING_H
#define OUTPUT_HTML_THINNING_H

/*
 * Makes a table of cells (narrowing.c) shorter by sampling it. A long profile's cells mostly have one
 * sample each, so merging narrow boxes would save little until few were left. Instead, small cells
 * of one track and bin that are neighbours in the tree become one, at the place of a member drawn in
 * proportion to its share. Each track and bin keeps its exact sums, and stacks keep their depth.
 */

#include "output/html/model.h"

enum {
	CELL_PLACE,
	CELL_TRACK,
	CELL_BIN
};

/* Small cells are joined until they have @least_share. */
void cells_thin(struct sums *cells, const struct html_model *model, double least_share);

#endif
