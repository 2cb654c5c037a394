/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_FLAME_VIEW_H
#define OUTPUT_FLAME_VIEW_H

/* A tree of stacks, and the formats that draw it: folded.c, svg.c and html/. */

#include <stdio.h>

#include "analyse/compare/matching.h"
#include "analyse/views/flame.h"

struct flame_view {
	const char *title;
	char *selection; /* the filters in force; or NULL */
	const warning_vec *cautions;
	const struct matching *matching; /* NULL unless it is differential */

	struct flame flame;
	/* A measure for each of the tree's columns: @count of the profile, then as many of the base. */
	vec_of(struct measure) measures;
	size_t count;
	size_t shown; /* the column that --event chose */
};

/*
 * Set the first four members, then build a tree of @measure. With @all, choose a column for every
 * counter too, and leave the tree empty: the HTML report fills it, and keeps the values itself.
 */
int flame_view_build(struct flame_view *view, const struct measure *measure,
		     struct flame_options options, bool all, struct error *err);
void flame_view_fini(struct flame_view *view);

/* In a differential view: the matching's index for the counter of @column. */
size_t flame_view_matched(const struct flame_view *view, size_t column);

static inline double flame_view_value(const struct flame_view *view, uint32_t node, size_t column)
{
	return (double)flame_value(&view->flame, node, column) * view->measures.items[column].scale;
}

/* A line "root;...;leaf COUNT" for each stack below @top with a count in the first column. */
void folded_write(FILE *out, const struct flame_view *view, uint32_t top);

/* A flame graph of the stacks from @top up, with tooltips and no script. */
void svg_write(FILE *out, const struct flame_view *view, uint32_t top);

#endif
