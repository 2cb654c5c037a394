// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/aux_match.h"

#define MAX_PADDING 7 /* perf pads a chunk to a multiple of 8 bytes */
#define PROBE_SIZE 512

struct matcher {
	struct aux_stream *stream;
	struct stream *file;
	struct aux_ranges chunks; /* those not yet passed; sorted, and apart from each other */
	uint64_t at; /* the stream is done up to here */
	uint64_t piece_end;
	bool gap_pending;
};

static uint64_t end_of(const struct aux_range *range)
{
	return range->offset + range->size;
}

static void add_piece(struct matcher *matcher, struct aux_range piece)
{
	struct aux_stream *stream = matcher->stream;

	piece.after_gap = stream->pieces.count &&
			  (matcher->gap_pending || piece.offset != matcher->piece_end);
	stream->gaps += piece.after_gap;
	stream->bytes += piece.size;
	vec_push(&stream->pieces, piece);
	matcher->piece_end = end_of(&piece);
	matcher->gap_pending = false;
}

/* Whether @chunk starts within @earlier, with the same bytes. */
static bool repeats(struct stream *file, const struct aux_range *earlier,
		    const struct aux_range *chunk)
{
	uint8_t old[PROBE_SIZE], new[PROBE_SIZE];
	uint64_t size;

	if (chunk->offset < earlier->offset || chunk->offset + MAX_PADDING >= end_of(earlier))
		return false;
	size = MIN(MIN(end_of(earlier), end_of(chunk)) - chunk->offset, PROBE_SIZE + MAX_PADDING);
	size -= MIN(size, MAX_PADDING);
	return stream_read_at(file, earlier->file_offset + chunk->offset - earlier->offset, size,
			      old) == size &&
	       stream_read_at(file, chunk->file_offset, size, new) == size &&
	       !memcmp(old, new, size);
}

/* @chunk starts within @earlier. Shorten @earlier, whose end may be padding, or drop @chunk. */
static void remove_overlap(struct aux_stream *stream, struct aux_range *earlier,
			   struct aux_range *chunk)
{
	uint64_t overlap = end_of(earlier) - chunk->offset;

	if (end_of(chunk) <= end_of(earlier)) {
		stream->repeated_bytes += chunk->size;
		chunk->size = 0;
		return;
	}
	if (overlap > MAX_PADDING)
		stream->repeated_bytes += overlap;
	earlier->size -= overlap;
}

/*
 * The chunks of "perf record --snapshot" have no announcements, and their offsets are places in a
 * ring that has wrapped any number of times. Only the bytes can show that two of them overlap.
 */
static void take_unannounced(struct matcher *matcher)
{
	struct aux_range *chunks = matcher->chunks.items, *earlier = NULL;

	for (struct aux_range *chunk = chunks; chunk < chunks + matcher->chunks.count; chunk++) {
		bool over_padding = earlier && chunk->offset > earlier->offset &&
				    end_of(earlier) - chunk->offset <= MAX_PADDING;

		if (over_padding || (earlier && repeats(matcher->file, earlier, chunk)))
			remove_overlap(matcher->stream, earlier, chunk);
		if (chunk->size)
			earlier = chunk;
	}
	for (struct aux_range *chunk = chunks; chunk < chunks + matcher->chunks.count; chunk++) {
		if (chunk->size)
			add_piece(matcher, *chunk);
	}
}

static int compare_by_offset(const void *left, const void *right)
{
	const struct aux_range *a = left, *b = right;

	return ORDER(a->offset, b->offset) ?: ORDER(a->file_offset, b->file_offset);
}

static void sort_chunks(struct matcher *matcher)
{
	struct aux_ranges *chunks = &matcher->chunks;
	size_t kept = 0;

	vec_sort(chunks, compare_by_offset);
	for (size_t i = 0; i < chunks->count; i++) {
		struct aux_range chunk = chunks->items[i];

		if (kept && chunk.offset < end_of(&chunks->items[kept - 1]))
			remove_overlap(matcher->stream, &chunks->items[kept - 1], &chunk);
		if (chunk.size)
			chunks->items[kept++] = chunk;
	}
	chunks->count = kept;
}

/* Split off the next stored bytes before @end. False if there are none. */
static bool next_stored(struct matcher *matcher, uint64_t end, struct aux_range *out)
{
	struct aux_ranges *chunks = &matcher->chunks;

	while (chunks->count && !chunks->items->size) {
		chunks->items++;
		chunks->count--;
	}
	if (!chunks->count || chunks->items->offset >= end)
		return false;
	*out = *chunks->items;
	out->size = MIN(out->size, end - out->offset);
	chunks->items->offset += out->size;
	chunks->items->file_offset += out->size;
	chunks->items->size -= out->size;
	return true;
}

static bool is_blank(struct stream *file, const struct aux_range *range)
{
	static const uint8_t zeros[PROBE_SIZE];
	uint8_t bytes[PROBE_SIZE];

	for (uint64_t at = 0; at < range->size; at += PROBE_SIZE) {
		size_t got = stream_read_at(file, range->file_offset + at,
					    MIN(range->size - at, PROBE_SIZE), bytes);

		if (memcmp(bytes, zeros, got) != 0)
			return false;
	}
	return true;
}

/* Bytes that nothing announces are padding, or trace whose AUX record was lost. */
static void take_strays(struct matcher *matcher, uint64_t end)
{
	struct aux_range piece;

	while (next_stored(matcher, end, &piece)) {
		if (piece.size > MAX_PADDING && !is_blank(matcher->file, &piece))
			add_piece(matcher, piece);
	}
}

/* @piece has just been taken for @range. Is it the last chunk's padding, with the data absent? */
static bool is_padding(struct matcher *matcher, const struct aux_range *range,
		       const struct aux_range *piece)
{
	const struct aux_ranges *chunks = &matcher->chunks;

	return piece->size <= MAX_PADDING && piece->offset == range->offset &&
	       end_of(piece) < end_of(range) &&
	       (chunks->count < 2 || chunks->items[1].offset != end_of(piece)) &&
	       is_blank(matcher->file, piece);
}

static void take_announced(struct matcher *matcher, const struct aux_range *range)
{
	uint64_t start = MAX(range->offset, matcher->at), end = MAX(end_of(range), start);
	uint64_t missing = end - start;
	struct aux_range piece;

	take_strays(matcher, start);
	matcher->gap_pending |= range->flags & PERF_AUX_FLAG_PARTIAL;
	while (next_stored(matcher, end, &piece)) {
		if (is_padding(matcher, range, &piece))
			continue;
		piece.time_ns = range->time_ns;
		piece.tid = range->tid;
		add_piece(matcher, piece);
		missing -= piece.size;
	}
	matcher->gap_pending |= range->flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL);
	matcher->stream->missing_bytes += missing;
	matcher->at = end;
}

void aux_match(struct aux_stream *stream, struct stream *file, struct aux_ranges announcements,
	       struct aux_ranges chunks)
{
	struct matcher matcher = { .stream = stream, .file = file, .chunks = chunks };
	bool is_announced = false;

	for (size_t i = 0; i < announcements.count; i++) {
		const struct aux_range *range = &announcements.items[i];

		stream->truncated += !!(range->flags & PERF_AUX_FLAG_TRUNCATED);
		stream->collisions += !!(range->flags & PERF_AUX_FLAG_COLLISION);
		is_announced |= range->size && !(range->flags & PERF_AUX_FLAG_OVERWRITE);
	}
	if (!is_announced) {
		if (chunks.count)
			take_unannounced(&matcher);
		return;
	}
	sort_chunks(&matcher);
	vec_sort(&announcements, compare_by_offset);
	for (size_t i = 0; i < announcements.count; i++)
		take_announced(&matcher, &announcements.items[i]);
	take_strays(&matcher, UINT64_MAX);
}
