/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_CALLGRIND_H
#define OUTPUT_CALLGRIND_H

/* Callgrind's format, for KCachegrind and callgrind_annotate. */

#include <stdio.h>

#include "analyse/views/line_graph.h"

/* The format needs a count for each call, and takes 0 for no call. */
#define CALLGRIND_CALL_COUNTS "samples cannot count calls, so each place that calls counts as 1x"

/* @cautions go in its description. */
void callgrind_write(FILE *out, const struct line_graph *graph, const warning_vec *cautions);

#endif
