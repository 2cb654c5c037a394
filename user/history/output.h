/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HISTORY_OUTPUT_H
#define HISTORY_OUTPUT_H

#include "history/trends.h"
#include "output/table.h"

/* The changes, then the trends. CSV has the changes alone, and JSON has every value too. */
void trends_write(const struct trends *trends, enum table_format format,
		  const struct terminal *terminal);

#endif
