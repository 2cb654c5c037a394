/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_SCHEDULE_TABLE_H
#define OUTPUT_SCHEDULE_TABLE_H

#include "analyse/sched/schedule.h"
#include "output/table.h"

/* Write the first @top rows, or all for 0. What the input lacks is unknown, never zero. */
void schedule_write(const struct schedule *schedule, uint64_t top, enum table_format format,
		    const struct terminal *terminal);

#endif
