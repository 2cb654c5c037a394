/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_WRITER_H
#define STORE_WRITER_H

/* Writes events, and what they refer to in the catalog, as a recording. */

#include "model/catalog.h"

/* Names a frame just before it is first stored; see symbolizer_symbol(). */
struct frame_namer {
	void (*name)(void *argument, uint32_t frame);
	void *argument;

	/* May be NULL. At a run's end: a frame like this unnamed one of JIT code, but named; or 0. */
	uint32_t (*name_late)(void *argument, uint32_t frame);
};

struct writer;

/*
 * Check that @path ("-": standard output) can be written, and prepare to. A file that is there is
 * not touched until the first flush, so a refused command leaves it alone; then it becomes
 * PATH.old. A new file has mode 0600, is never reached through a symlink, and under sudo belongs
 * to the invoking user.
 *
 * With @append, runs are added to @path if it exists. The catalog must then have its counters
 * already: a recording of other events is refused.
 *
 * @catalog and @namer, which may be NULL, must outlive the writer. Returns NULL with @err set.
 */
struct writer *writer_new(const char *path, bool append, struct catalog *catalog,
			  const struct frame_namer *namer, struct error *err);

/* The same for an empty file that is open as @fd, which it takes. @name is for messages. */
struct writer *writer_new_on(int fd, const char *name, struct catalog *catalog,
			     const struct frame_namer *namer);

/*
 * Write the end mark, if the last run has ended. Fails if the recording is then not at its path; the
 * message says where it is instead.
 */
int writer_finish(struct writer *writer, struct error *err);

/* Closes the file without flushing it, and finishes it if that has not been done. */
void writer_free(struct writer *writer);

/*
 * Takes unwound events. RUN_BEGIN stores the catalog's counters, CPUs, facts and last run; RUN_END
 * stores that run's results and the facts again, and flushes.
 */
struct sink *writer_sink(struct writer *writer);

/* Write out what is pending, if anything. Call it at least once a second. */
int writer_flush(struct writer *writer, struct error *err);

/* The size of the file so far. */
uint64_t writer_size(const struct writer *writer);

/* How many runs the file had before this writer's. */
uint32_t writer_earlier_runs(const struct writer *writer);

#endif
