/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_SOURCE_H
#define MODEL_SOURCE_H

/* What a file format implements so that every reader command can open it. */

#include "model/catalog.h"
#include "util/stream.h"

/* How much of a file's start detect() sees, if the file is that long. */
#define SOURCE_HEAD_SIZE 4096

struct source_options {
	bool wants_named; /* only dump shows NAMED events: otherwise skip making them */
	uint64_t tsc_hz; /* --tsc-hz, or 0 */
	const struct aspt_layout *aspt_layout; /* --aspt-layout, or NULL */
	bool shows_bridges; /* --bridge-frames */
};

struct source {
	struct stream *streams; /* at their start; several only for a format that combines them */
	size_t stream_count;
	const struct source_options *options;
	struct catalog *catalog;
	struct sink *sink;
};

struct source_format {
	const char *name;
	bool combines_files;
	bool tells_losses; /* so that none seen means none */
	bool tells_throttling;

	/*
	 * False for an import: the caller then adds one run to the catalog and sends its RUN_BEGIN
	 * and RUN_END. The format may fill in that run's elapsed time and counts of trouble.
	 */
	bool has_runs;

	/* A format without a magic may take what could be its own, and refuse it in read(). */
	bool (*detect)(const uint8_t *head, size_t size);

	/*
	 * Send every event to the sink. An input that is cut short is no failure: send its whole
	 * records, set census.incomplete, and warn once with the offset.
	 */
	int (*read)(struct source *source, struct error *err);
};

#endif
