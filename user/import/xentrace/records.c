// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/xentrace/records.h"

#include <inttypes.h>

#include "util/alloc.h"
#include "util/bytes.h"
#include "util/heap.h"

#define HAS_TSC (1U << 31)
#define WORDS_SHIFT 28
#define CODE_MASK ((1U << WORDS_SHIFT) - 1)

#define WINDOW_MAGIC (2U << WORDS_SHIFT | XEN_CPU_CHANGE)
#define WINDOW_HEADER_SIZE 12
#define MAX_RECORD_SIZE (12 + 4 * XEN_MAX_WORDS)
#define BUFFER_SIZE 16384

struct window {
	uint64_t start; /* of its records */
	uint32_t size;
	uint32_t cpu;
};

/* One CPU's place in the file. */
struct cursor {
	struct xen_record record; /* the next one */
	uint64_t windows_left;
	vec_of(struct window) passed; /* its windows that the scan met on behalf of other CPUs */
	size_t passed_at;
	uint64_t offset; /* of unread.at */
	uint64_t window_end;
	byte_vec buffer;
	struct bytes unread;
};

struct xen_records {
	struct stream *stream;
	vec_of(struct cursor) cursors; /* by CPU */
	struct heap heap; /* the cursors that have a record */
	uint64_t scanned_to;
	uint64_t whole_to;
	bool cut;
};

bool xen_starts_with_window(const uint8_t *head, size_t size)
{
	struct bytes bytes = bytes_over(head, size);

	return bytes_u32(&bytes) == WINDOW_MAGIC;
}

static int fail_corrupt(struct error *err, uint64_t offset, const char *what)
{
	return fail(err, EBADMSG,
		    "corrupt xentrace data at offset %" PRIu64 ": %s; 'head -c %" PRIu64
		    "' keeps what comes before",
		    offset, what, offset);
}

/* Read the header at *@offset, and step over its window. Returns 1, or 0 if the file ends first. */
static int read_window(struct xen_records *records, uint64_t *offset, struct window *out,
		       struct error *err)
{
	uint8_t header[WINDOW_HEADER_SIZE];
	struct bytes bytes = bytes_over(
		header, stream_read_at(records->stream, *offset, sizeof(header), header));
	uint32_t magic = bytes_u32(&bytes);

	out->cpu = bytes_u32(&bytes);
	out->size = bytes_u32(&bytes);
	out->start = *offset + sizeof(header);
	if (bytes.overrun)
		return 0;
	if (magic != WINDOW_MAGIC)
		return fail_corrupt(err, *offset, "a CPU-change header should be here");
	if (out->cpu >= MAX_CPUS)
		return fail_corrupt(err, *offset, "the CPU's number is past the limit of 8191");
	if (out->size % sizeof(uint32_t))
		return fail_corrupt(err, *offset, "the window's length is not a multiple of 4");
	*offset = out->start + out->size;
	return 1;
}

/* Knowing how many windows a CPU has saves searching the rest of the file after its last. */
static int count_windows(struct xen_records *records, struct error *err)
{
	struct window window;
	uint64_t offset = 0;
	int found;

	while ((found = read_window(records, &offset, &window, err)) > 0)
		vec_slot(&records->cursors, window.cpu)->windows_left += window.size != 0;
	records->cut = offset != records->stream->size;
	records->whole_to = MIN(offset, records->stream->size);
	return found;
}

static int enter_next_window(struct xen_records *records, struct cursor *cursor, struct error *err)
{
	struct window window;

	while (cursor->passed_at == cursor->passed.count) {
		if (read_window(records, &records->scanned_to, &window, err) <= 0 ||
		    window.cpu >= records->cursors.count)
			return fail(err, EIO, "the file changed while it was being read");
		if (window.size)
			vec_push(&records->cursors.items[window.cpu].passed, window);
	}
	window = cursor->passed.items[cursor->passed_at++];
	if (2 * cursor->passed_at >= cursor->passed.count) {
		cursor->passed.count -= cursor->passed_at;
		memmove(cursor->passed.items, cursor->passed.items + cursor->passed_at,
			cursor->passed.count * sizeof(window));
		cursor->passed_at = 0;
	}
	cursor->windows_left--;
	cursor->offset = window.start;
	cursor->window_end = window.start + window.size;
	return 0;
}

static void fill(struct xen_records *records, struct cursor *cursor)
{
	size_t size = MIN(cursor->window_end - cursor->offset, BUFFER_SIZE);

	if (bytes_left(&cursor->unread) >= MIN(size, MAX_RECORD_SIZE))
		return;
	vec_reserve(&cursor->buffer, size);
	size = stream_read_at(records->stream, cursor->offset, size, cursor->buffer.items);
	cursor->unread = bytes_over(cursor->buffer.items, size);
}

/* A record without a timestamp keeps that of the one before. */
static void decode(struct bytes *bytes, struct xen_record *record)
{
	uint32_t header = bytes_u32(bytes);

	record->code = header & CODE_MASK;
	record->word_count = header >> WORDS_SHIFT & XEN_MAX_WORDS;
	if (header & HAS_TSC) {
		record->has_tsc = true;
		record->tsc = bytes_u64(bytes);
	}
	for (uint32_t i = 0; i < record->word_count; i++)
		record->words[i] = bytes_u32(bytes);
}

/* Load the CPU's next record. Returns 1, or 0 after its last. */
static int advance(struct xen_records *records, struct cursor *cursor, struct error *err)
{
	size_t available;

	if (cursor->offset == cursor->window_end) {
		if (!cursor->windows_left)
			return 0;
		if (enter_next_window(records, cursor, err) < 0)
			return error_result(err);
	}
	fill(records, cursor);
	available = bytes_left(&cursor->unread);
	decode(&cursor->unread, &cursor->record);
	if (cursor->record.code == XEN_CPU_CHANGE)
		return fail_corrupt(err, cursor->offset, "a window's length runs over the next");
	if (cursor->unread.overrun && cursor->window_end <= records->stream->size)
		return fail_corrupt(err, cursor->offset, "a record runs past its window's end");
	if (cursor->unread.overrun) {
		records->whole_to = cursor->offset;
		return 0;
	}
	cursor->offset += available - bytes_left(&cursor->unread);
	return 1;
}

static int load_first_records(struct xen_records *records, struct error *err)
{
	vec_for_each(cursor, &records->cursors) {
		int found;

		cursor->record.cpu = (int32_t)(cursor - records->cursors.items);
		found = advance(records, cursor, err);
		if (found < 0)
			return found;
		if (found)
			heap_push(&records->heap,
				  (struct heap_entry){ cursor->record.tsc, cursor->record.cpu,
						       cursor });
	}
	return 0;
}

struct xen_records *xen_records_new(struct stream *stream, struct error *err)
{
	struct xen_records *records = alloc_one(struct xen_records);

	records->stream = stream;
	if (count_windows(records, err) < 0 || load_first_records(records, err) < 0) {
		xen_records_free(records);
		return NULL;
	}
	return records;
}

void xen_records_free(struct xen_records *records)
{
	vec_for_each(cursor, &records->cursors) {
		vec_fini(&cursor->passed);
		vec_fini(&cursor->buffer);
	}
	vec_fini(&records->cursors);
	heap_fini(&records->heap);
	free(records);
}

int xen_records_next(struct xen_records *records, struct xen_record *out, struct error *err)
{
	const struct heap_entry *least = heap_least(&records->heap);
	struct cursor *cursor = least ? least->item : NULL;
	int found;

	if (!cursor)
		return 0;
	*out = cursor->record;
	found = advance(records, cursor, err);
	if (found < 0)
		return found;
	if (found)
		heap_rekey(&records->heap, cursor->record.tsc);
	else
		heap_pop(&records->heap);
	return 1;
}

bool xen_records_cut(const struct xen_records *records, uint64_t *offset)
{
	*offset = records->whole_to;
	return records->cut;
}
