/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_SCHEDULE_TABLE_H
#define OUTPUT_SCHEDULE_TABLE_H

#include "analyse/sched/schedule.h"
#include "output/table.h"

/* Fill an empty @table with the rows, or with who woke whom. */
void schedule_fill(const struct schedule *schedule, struct table *table);
void schedule_fill_wakers(const struct schedule *schedule, struct table *table);

/* Write the first @top rows of that table, or all if it is 0. */
void schedule_write(const struct schedule *schedule, struct table *table, uint64_t top,
		    enum table_format format, const struct terminal *terminal);

#endif
