/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_AUX_EXTRACT_H
#define IMPORT_PERF_AUX_EXTRACT_H

/* Writes out the bytes of AUX streams, for other decoders. */

#include "import/perf/aux_index.h"

#define MAX_EXTRACTED_PARTS 10000 /* of one stream */

/*
 * Write @stream, whose bytes are in @file, into @folder as cpuN.aux or tidN.aux. One with gaps
 * becomes a file for each unbroken part: cpuN.0.aux, cpuN.1.aux and so on.
 */
int aux_extract_to_folder(struct stream *file, const struct aux_stream *stream, const char *folder,
			  struct error *err);

/* Write @stream to @fd, which @name describes. Refuses one with gaps. */
int aux_extract_to_fd(struct stream *file, const struct aux_stream *stream, int fd,
		      const char *name, struct error *err);

#endif
