/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_FLAME_VIEW_H
#define OUTPUT_FLAME_VIEW_H

/* A tree of stacks, with what the formats that draw it need to know. */

#include "analyse/views/flame.h"
#include "analyse/compare/matching.h"

struct flame_view {
	struct flame flame;
	const char *title;
	char *selection; /* the filters in force; or NULL */
	const text_vec *cautions;
	const struct matching *matching; /* NULL unless it is differential */

	/* A measure for each of the tree's columns: @count of the profile, then as many of the base. */
	vec_of(struct measure) measures;
	size_t count;
	size_t shown; /* the column that --event chose */
};

static inline double flame_view_value(const struct flame_view *view, uint32_t node, size_t column)
{
	return (double)flame_value(&view->flame, node, column) * view->measures.items[column].scale;
}

#endif
