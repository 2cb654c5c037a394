/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TESTS_MEMORY_INPUT_H
#define TESTS_MEMORY_INPUT_H

#include <sys/mman.h>

#include "import/input.h"
#include "util/file.h"

/* A seekable stream over a copy of @data. */
static inline void stream_over(struct stream *stream, const void *data, size_t size)
{
	*stream = (struct stream){ .path = "memory",
				   .fd = memfd_create("input", MFD_CLOEXEC),
				   .seekable = true,
				   .size = size };
	if (file_write_all(stream->fd, data, size) < 0)
		abort();
}

/* input_read(), for a format's own bytes in memory. */
static inline int input_read_memory(const struct source_format *format, const void *data,
				    size_t size, const struct source_options *options,
				    struct catalog *catalog, struct sink *sink, struct error *err)
{
	struct input input = { .format = format };
	int status;

	stream_over(vec_add(&input.streams), data, size);
	status = input_read(&input, options, catalog, sink, err);
	input_close(&input);
	return status;
}

#endif
