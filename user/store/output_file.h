/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_OUTPUT_FILE_H
#define STORE_OUTPUT_FILE_H

/* The file under a writer: checked early, created late, and never left with half a write. */

#include "util/error.h"
#include "util/vec.h"

struct output_file {
	char *path;
	int fd; /* -1 until the first write creates it */
	bool is_regular;
	bool appends;
	char *refuge; /* where the data is, if the path was lost during the run; or NULL */
	int refuge_reason; /* an errno */
	bool has_torn_tail; /* bytes past ->size, which the next write removes */
	uint64_t size;
};

/*
 * Check that @path can be written, without touching a file that is there. With @append, such a
 * file is opened, and ->size is its size. Close it whether or not this fails.
 */
int output_file_prepare(struct output_file *file, const char *path, bool append, struct error *err);

/* Leave an empty file at @path, to append to. One that is there becomes PATH.old. */
int output_file_make_empty(const char *path, struct error *err);

int output_file_write(struct output_file *file, const byte_vec *bytes, struct error *err);

/* Overwrite @size bytes at @offset of a file that was opened for appending. */
int output_file_patch(struct output_file *file, off_t offset, const void *data, size_t size,
		      struct error *err);

/* After the last write: fail unless the data is at the path, but keep it and say where. */
int output_file_confirm(struct output_file *file, struct error *err);

void output_file_close(struct output_file *file);

#endif
