/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_INFO_TABLES_H
#define OUTPUT_INFO_TABLES_H

/* The tables of "info". Each fills an empty table. */

#include "analyse/ledger/accounting.h"
#include "analyse/views/stack_quality.h"
#include "output/table.h"

void info_ledger_table(const struct catalog *catalog, const struct accounting *accounting,
		       struct table *table);
void info_runs_table(const struct catalog *catalog, struct table *table);

/* These have at most @most rows. The first can end in a total. */
void info_processes_table(const struct stack_quality *quality, size_t most, bool with_total,
			  struct table *table);
void info_modules_table(const struct stack_quality *quality, size_t most, struct table *table);
void info_incomplete_table(const struct stack_quality *quality, size_t most, struct table *table);

/* Why stacks end so, and what to do about it. */
const char *stack_end_remedy(enum stack_end end);

#endif
