/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_FIREFOX_FIREFOX_H
#define OUTPUT_FIREFOX_FIREFOX_H

#include <stdio.h>

#include "output/firefox/tracks.h"

/*
 * Write @tracks in the Firefox Profiler's processed format. @profile is of the same input. Fails,
 * before writing anything, if the stacks are too many.
 */
int firefox_write(FILE *out, const struct firefox_tracks *tracks, const struct profile *profile,
		  const warning_vec *cautions, struct error *err);

#endif
