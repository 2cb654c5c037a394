/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_RECENT_SLICES_H
#define ANALYSE_RECENT_SLICES_H

/* The latest slices (slicer.h) as an input, which has a run for each, oldest first. */

#include "analyse/views/profile.h"
#include "import/input.h"

#define SLICES_KEPT 16
#define SLICES_A_HALF_LIFE 3

/* Add the slice that is open as @fd, which it takes, and drop the oldest. A zeroed input is empty. */
void slices_add(struct input *slices, int fd);

/*
 * Turn the counts of a profile of slices into rates: a weighted mean for each second, in which a
 * slice's weight halves with each @half_life_ns of its age. Samples stay as they were counted.
 */
void slices_fade(struct profile *profile, uint64_t half_life_ns);

/* Write them to @path as a recording of one run, with no weights. Sets *@span_ns to its length. */
int slices_save(const struct input *slices, const char *path, uint64_t *span_ns, struct error *err);

#endif
