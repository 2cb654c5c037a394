/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_METERS_H
#define OUTPUT_METERS_H

/* Uncore and energy events, wherever they are shown: always with their unit, and as the whole machine's. */

#include "analyse/views/series.h"
#include "output/table.h"

/* The columns that end a table of series, if the catalog has meters; and any series' cells for them. */
void meter_columns(const struct catalog *catalog, struct table *table);
void meter_cells(const struct catalog *catalog, const struct series *series, struct table *table);

/* "power/energy-pkg/ (Joules, whole machine)", to be freed. */
char *meter_label(const struct meter *meter);

/* A table of their own, after an empty line; nothing if there are none. */
void meters_write_table(const struct catalog *catalog, const struct terminal *terminal);

/* The member "whole_machine", if there are any. */
void meters_write_json(const struct catalog *catalog, struct json *json);

#endif
