// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/aux_extract.h"

#include <inttypes.h>

#include "import/perf/aux_window.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/replacement.h"
#include "util/scope.h"

/* Copy up to the next gap, or the end. */
static int write_part(struct aux_window *window, int fd, const char *name, struct error *err)
{
	while (aux_window_extend(window) == AUX_MORE) {
		size_t size = bytes_left(&window->bytes);

		if (file_write_all(fd, bytes_take(&window->bytes, size), size) < 0)
			return fail(err, errno, "cannot write %s: %m", name);
	}
	return stream_check(window->file, err);
}

static int write_part_file(struct aux_window *window, const char *path, struct error *err)
{
	scoped(replacement_fini) struct replacement file;

	/* A trace shows all that a program did, so it is as private as a recording. */
	if (replacement_create(&file, path, 0600) < 0)
		return fail(err, errno, "cannot write %s: %m", path);
	if (write_part(window, file.fd, path, err) < 0)
		return error_result(err);
	return replacement_commit(&file) < 0 ? fail(err, errno, "cannot write %s: %m", path) : 0;
}

int aux_extract_to_folder(struct stream *file, const struct aux_stream *stream, const char *folder,
			  struct error *err)
{
	bool by_cpu = stream->cpu != CPU_UNKNOWN;
	auto_free char *stem = alloc_printf("%s/%s%d", folder, by_cpu ? "cpu" : "tid",
					    by_cpu ? stream->cpu : stream->tid);
	scoped(aux_window_fini) struct aux_window window = { .file = file, .stream = stream };

	if (stream->gaps >= MAX_EXTRACTED_PARTS)
		return fail(err, E2BIG, "%s would be in more than %d parts, which is the limit",
			    stem, MAX_EXTRACTED_PARTS);
	for (uint64_t part = 0; stream->bytes && part <= stream->gaps; part++) {
		auto_free char *path = stream->gaps ?
					       alloc_printf("%s.%" PRIu64 ".aux", stem, part) :
					       alloc_printf("%s.aux", stem);

		if (write_part_file(&window, path, err))
			return error_result(err);
	}
	return 0;
}

int aux_extract_to_fd(struct stream *file, const struct aux_stream *stream, int fd,
		      const char *name, struct error *err)
{
	scoped(aux_window_fini) struct aux_window window = { .file = file, .stream = stream };

	if (stream->gaps)
		return fail(
			err, EINVAL,
			"the stream has gaps, and a decoder must not read across one; use --extract FOLDER, which writes a file for each part");
	return write_part(&window, fd, name, err);
}
