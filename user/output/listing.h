/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_LISTING_H
#define OUTPUT_LISTING_H

/* What the tables of source lines and of instructions share. */

#include "output/table.h"

#define LISTING_GAP "..."

/* Add a row with only @text, in the column @from_last places before the last. */
void listing_marker(struct table *table, size_t from_last, const char *text);

/* Which of @count rows to show: @all, or in a long listing those near one that @has_count. To be freed. */
bool *listing_choose(const bool *has_count, size_t count, bool all);

/* To be freed. */
char *listing_expand_tabs(const char *text);

/* A cell of source @text, with its tabs expanded. */
void listing_source_cell(struct table *table, const char *text);

#endif
