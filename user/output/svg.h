/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_SVG_H
#define OUTPUT_SVG_H

#include <stdio.h>

#include "output/flame_view.h"

/* A flame graph of the stacks from @top up, with tooltips and no script. */
void svg_write(FILE *out, const struct flame_view *view, uint32_t top);

#endif
