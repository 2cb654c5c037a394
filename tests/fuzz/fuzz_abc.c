// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is a checksum, and then an .abc file or an archive. Every offset is tried as a method. */
#include "../lib/memory_input.h"
#include "elf/locate/abc.h"
#include "util/alloc.h"
#include "util/scope.h"

#define MOST_OFFSETS 1024

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void name_all(const struct abc_file *file)
{
	for (size_t offset = 0; offset < MIN(file->contents.count + 8, MOST_OFFSETS); offset++) {
		auto_free char *name = abc_method_name(file, offset);

		if (name && !strstr(name, "::"))
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct build_id wanted = { .size = sizeof(uint32_t) };
	auto_free char *path = NULL;
	struct abc_file *file;
	struct stream stream;
	struct error err;

	if (size < wanted.size)
		return 0;
	memcpy(wanted.bytes, data, wanted.size);
	stream_over(&stream, data + wanted.size, size - wanted.size);
	path = alloc_printf("/proc/self/fd/%d", stream.fd);
	file = abc_open(path, &wanted, &err);
	if (file)
		name_all(file);
	abc_free(file);
	stream_close(&stream);
	return 0;
}
