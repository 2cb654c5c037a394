/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_RECENT_SLICER_H
#define ANALYSE_RECENT_SLICER_H

/*
 * recent/ keeps the last seconds of a run that goes on, for top. The slicer, here, takes the place of
 * the writer. At each INTERVAL it ends a slice: a recording in memory, of one run, that needs no
 * other to be read. So old ones can simply be dropped. slices.h reads and saves those that are kept.
 */

#include "store/writer.h"

/* Borrows the slice that is open as @fd. */
typedef int slice_taker(void *argument, int fd, struct error *err);

struct slicer;

/* The slicer keeps the catalog's threads. Between two slices it refers to nothing in its code. */
struct slicer *slicer_new(struct catalog *catalog, const struct frame_namer *namer,
			  slice_taker *take, void *argument);
void slicer_free(struct slicer *slicer);

/* Takes the unwound events of one run. */
struct sink *slicer_sink(struct slicer *slicer);

#endif
