/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_TOPDOWN_H
#define OUTPUT_TOPDOWN_H

/* Top-down's bar and verdict, for the tables of report and stat. */

#include "analyse/views/bottleneck.h"
#include "output/table.h"

#define TOPDOWN_LEGEND "R is retiring, s bad speculation, F the front end and b the back end."
#define BAR_WIDTH 20

/* A letter for each twentieth of the slots. What the parts do not explain is dots. */
struct topdown_bar {
	char text[BAR_WIDTH + 1];
};

struct topdown_bar topdown_bar_of(const struct topdown_split *split);

/* A line on the bottleneck of @subject, if it is known. */
void topdown_write_verdict(const char *subject, const struct topdown_split *split,
			   const struct terminal *terminal);

/* "bottleneck" and "next_events". */
void topdown_write_json(const struct topdown_split *split, struct json *json);

#endif
