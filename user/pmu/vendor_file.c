// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/vendor_file.h"

#include <endian.h>
#include <libdeflate.h>

#include "pmu/vendor_cpu.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/scope.h"
#include "util/stream.h"

#define MAGIC "PMCEVT01"
#define FILE_NAME "pmu-events.bin"
#define PATH_VARIABLE "PMCCOLLECT_EVENT_TABLE"
#define INDEX_FIELDS (1 + VENDOR_PARTS)
#define MAX_BLOCK_BYTES (64 << 20)
#define MAKE_TABLE "'make event-table KERNEL_TREE=DIR'"

static void block_fini(struct vendor_block *block)
{
	free(take_pointer(&block->text));
	vec_fini(&block->fields);
}

/* To be freed; NULL if there is none. */
static char *find_table(void)
{
	static const char *const folders[] = { "", "/../share/pmccollect" };
	const char *chosen = getenv(PATH_VARIABLE);
	auto_free char *program = NULL;

	if (chosen)
		return chosen[0] ? alloc_string(chosen) : NULL;
	program = realpath("/proc/self/exe", NULL);
	for (size_t i = 0; program && i < ARRAY_SIZE(folders); i++) {
		auto_free char *path =
			alloc_printf("%.*s%s/" FILE_NAME, (int)(strrchr(program, '/') - program),
				     program, folders[i]);

		if (!access(path, F_OK))
			return take_pointer(&path);
	}
	return NULL;
}

static bool inflate_text(const uint8_t *packed, size_t packed_size, char *text, size_t size)
{
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	enum libdeflate_result result;

	if (!inflater)
		memory_exhausted();
	result = libdeflate_zlib_decompress(inflater, packed, packed_size, text, size, NULL);
	libdeflate_free_decompressor(inflater);
	return result == LIBDEFLATE_SUCCESS;
}

/* The block at the stream's position, which must hold whole records of @width texts. */
static bool read_block(struct stream *stream, size_t width, struct vendor_block *block)
{
	uint32_t sizes[2], packed_size, size;
	const uint8_t *packed;

	if (stream_read(stream, sizeof(sizes), sizes) != sizeof(sizes))
		return false;
	packed_size = le32toh(sizes[0]);
	size = le32toh(sizes[1]);
	if (packed_size > MAX_BLOCK_BYTES || size > MAX_BLOCK_BYTES)
		return false;
	packed = stream_take(stream, packed_size);
	block->text = alloc_zeroed(size + 1, 1);
	if (!packed || !inflate_text(packed, packed_size, block->text, size))
		return false;
	for (const char *at = block->text; at < block->text + size; at += strlen(at) + 1)
		vec_push(&block->fields, at);
	return block->fields.count % width == 0;
}

static int fail_damaged(const struct stream *stream, struct error *err)
{
	if (stream_check(stream, err) < 0)
		return error_result(err);
	return fail(
		err, EBADMSG,
		"the event table %s is damaged, or is for another version: delete it and run make, or install pmccollect again",
		stream->path);
}

static int read_part(struct stream *stream, const char *cpu_id, enum vendor_part part,
		     struct vendor_block *block, struct error *err)
{
	scoped(block_fini) struct vendor_block index = { 0 };
	const uint8_t *magic = stream_take(stream, strlen(MAGIC));

	if (!magic || memcmp(magic, MAGIC, strlen(MAGIC)) != 0 ||
	    !read_block(stream, INDEX_FIELDS, &index))
		return fail_damaged(stream, err);
	for (size_t i = 0; i < index.fields.count; i += INDEX_FIELDS) {
		uint64_t offset;

		if (!vendor_cpu_id_matches(index.fields.items[i], cpu_id))
			continue;
		if (parse_u64(index.fields.items[i + 1 + part], &offset) &&
		    stream_skip(stream, offset) && read_block(stream, VENDOR_FIELDS, block))
			return 0;
		block_fini(block);
		return fail_damaged(stream, err);
	}
	return fail(
		err, ENODEV,
		"the event table has no processor '%s' (an id looks like GenuineIntel-6-8F-8 or 0x410fd4f0): make one from a newer kernel's source, with " MAKE_TABLE,
		cpu_id);
}

int vendor_file_read(const char *cpu_id, enum vendor_part part, struct vendor_block *block,
		     struct error *err)
{
	auto_free char *path = find_table();
	struct stream stream;
	int result;

	*block = (struct vendor_block){ 0 };
	if (!path)
		return fail(
			err, ENOENT,
			"the table of the vendors' events and metrics is not installed: run scripts/setup and make, or " MAKE_TABLE);
	if (stream_open(&stream, path, err) < 0) {
		/* A table that was asked for and is missing must not pass for having none. */
		err->code = EIO;
		return fail_within(err,
				   "the event table (set " PATH_VARIABLE " to choose another)");
	}
	result = read_part(&stream, cpu_id, part, block, err);
	stream_close(&stream);
	return result;
}
