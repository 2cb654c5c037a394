/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_ROW_IDENTITY_H
#define OUTPUT_ROW_IDENTITY_H

/* The columns and JSON members that say which row this is. */

#include "analyse/views/rows.h"
#include "output/table.h"

void row_identity_columns(const struct grouping *grouping, struct table *table);

/* A cell for each of those columns. The total's first one says "total". */
void row_identity_cells(const struct rows *rows, const struct row *row, struct table *table);

void row_identity_json(const struct rows *rows, const struct row *row, struct json *json);

/* If @function, which may be 0, stands for several: the member "folded", with all their names. */
void folded_names_json(const struct functions *functions, uint32_t function, struct json *json);

#endif
