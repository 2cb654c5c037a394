/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_FOLDED_H
#define OUTPUT_FOLDED_H

#include <stdio.h>

#include "output/flame_view.h"

/* A line "root;...;leaf COUNT" for each stack below @top with a count in the first column. */
void folded_write(FILE *out, const struct flame_view *view, uint32_t top);

#endif
