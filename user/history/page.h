/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HISTORY_PAGE_H
#define HISTORY_PAGE_H

#include <stdio.h>

#include "history/trends.h"

/* One HTML file with the changes, and a chart of each trend. It has no script, and fetches nothing. */
void trends_write_page(const struct trends *trends, FILE *out);

#endif
