/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_COMPARE_LINE_MAP_H
#define ANALYSE_COMPARE_LINE_MAP_H

/*
 * Where each of the base's source lines is in the new source. Function by function, runs of lines
 * are shifted to where their code is most alike; see outline.h.
 */

#include "analyse/compare/matching.h"

/* Set in the number of a line that the new source lacks, so that it equals no line there. */
#define LINE_GONE (1U << 31)

struct line_map {
	struct map lines; /* private */
};

/* For the function with the matching's id @only, or with 0 for all that are in a stack. */
void line_map_init(struct line_map *map, const struct matching *matching, uint32_t only);
void line_map_fini(struct line_map *map);

/* @function is the matching's id, and @file the base's string. An unknown line stays where it is. */
uint32_t line_map_find(const struct line_map *map, uint32_t function, uint32_t file, uint32_t line);

#endif
