// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/aspt/rows.h"

#define MODULE_MARKER 0xffffffff

/* A frame is a raw C struct that has grown twice. Its first two words have stayed the same. */
const struct aspt_layout aspt_layouts[ASPT_LAYOUT_COUNT] = {
	{ "8/16", 8, 16 }, { "8/24", 8, 24 }, { "8/40", 8, 40 },
	{ "4/8", 4, 8 },   { "4/12", 4, 12 }, { "4/20", 4, 20 },
};

static uint64_t read_word(struct bytes *bytes, const struct aspt_layout *layout)
{
	return layout->word_size == 8 ? bytes_u64(bytes) : bytes_u32(bytes);
}

static enum aspt_row_kind bad_row(struct aspt_row *row, const char *fault)
{
	row->fault = fault;
	return ASPT_BAD;
}

static enum aspt_row_kind parse_module(struct bytes *bytes, const struct aspt_layout *layout,
				       struct aspt_row *row)
{
	uint64_t length;

	bytes_take(bytes, layout->word_size);
	row->module = read_word(bytes, layout);
	row->checksum = bytes_u32(bytes);
	length = read_word(bytes, layout);
	if (bytes->overrun)
		return ASPT_CUT;
	if (!length || length > PATH_MAX)
		return bad_row(row, "a path that is empty, or past the limit of 4096 bytes");
	if (memchr(bytes->at, '\0', MIN(length, bytes_left(bytes))))
		return bad_row(row, "a path with a zero byte in it");
	row->path_length = MIN(length, bytes_left(bytes));
	row->path = bytes_take(bytes, row->path_length);
	return row->path_length < length ? ASPT_CUT : ASPT_MODULE;
}

static enum aspt_row_kind parse_sample(struct bytes *bytes, const struct aspt_layout *layout,
				       struct aspt_row *row)
{
	uint32_t status;
	uint64_t depth;

	row->thread = bytes_u32(bytes);
	status = bytes_u32(bytes);
	depth = read_word(bytes, layout);
	if (bytes->overrun)
		return ASPT_CUT;
	if (status >= ASPT_STATUS_COUNT)
		return bad_row(row, "a thread's status above 2");
	if (depth > ASPT_MAX_FRAMES)
		return bad_row(row, "more than the limit of 100 frames");
	/* Or a hole in the file would pass for samples. */
	if (!row->thread && !status && !depth)
		return bad_row(row, "only zeros");
	row->status = status;
	while (row->depth < depth) {
		struct aspt_frame *frame = &row->frames[row->depth];

		frame->method = read_word(bytes, layout);
		frame->module = read_word(bytes, layout);
		if (bytes->overrun)
			break;
		row->depth++;
		bytes_take(bytes, layout->frame_size - 2 * layout->word_size);
	}
	return bytes->overrun ? ASPT_CUT : ASPT_SAMPLE;
}

bool aspt_row_parse(struct bytes *bytes, const struct aspt_layout *layout, struct aspt_row *row)
{
	struct bytes ahead = *bytes;

	row->path_length = row->depth = 0;
	if (!bytes_left(bytes))
		row->kind = ASPT_END;
	else if (read_word(&ahead, layout) == MODULE_MARKER)
		row->kind = parse_module(bytes, layout, row);
	else
		row->kind = parse_sample(bytes, layout, row);
	return row->kind == ASPT_MODULE || row->kind == ASPT_SAMPLE;
}

bool aspt_row_read(struct stream *stream, const struct aspt_layout *layout, struct aspt_row *row)
{
	const uint8_t *data;
	size_t size = stream_peek(stream, ASPT_MAX_ROW_SIZE, &data);
	struct bytes bytes = bytes_over(data, size);

	return aspt_row_parse(&bytes, layout, row) &&
	       stream_skip(stream, size - bytes_left(&bytes));
}
