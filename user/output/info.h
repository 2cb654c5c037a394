/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_INFO_H
#define OUTPUT_INFO_H

/* What an input holds, and how far it can be trusted. */

#include "analyse/views/stack_quality.h"
#include "model/source.h"
#include "output/table.h"

struct info {
	const struct source_format *source;
	const struct catalog *catalog;
	const struct stack_quality *quality;
	enum table_format format;
	uint64_t most_rows; /* in each table */
};

void info_write(const struct info *info, const struct terminal *terminal);

#endif
