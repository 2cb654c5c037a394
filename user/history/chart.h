/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HISTORY_CHART_H
#define HISTORY_CHART_H

#include <stdio.h>

#include "history/trends.h"

/* A trend as an SVG element, which page.c styles. Charts of @commit_count commits line up. */
void chart_write(FILE *out, const struct trend *trend, size_t commit_count);

static inline const char *shift_class(const struct shift *shift)
{
	return shift->after > shift->before ? "worse" : "better";
}

#endif
