// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/late_names.h"

#include "store/chunk.h"

static void take_names(struct late_names *late, struct table_reader *tables, struct bytes *in)
{
	while (bytes_left(in) && !in->overrun) {
		uint32_t unnamed, named = table_reader_late_name(tables, in, &unnamed);

		if (named)
			map_set(&late->frames, pair_key(tables->first_run, unnamed), named);
	}
}

/* Read the records that precede a chunk's events. False at any fault. */
static bool scan_chunk(struct late_names *late, struct table_reader *tables, struct bytes in)
{
	struct chunk_position position;
	struct error ignored;
	int status = 0;

	for (bool is_first = true; bytes_left(&in) && !(*in.at & TAG_EVENT); is_first = false) {
		uint8_t type = bytes_u8(&in);
		struct bytes body = bytes_split(&in, bytes_varint(&in));

		if (is_first) {
			chunk_position_get(&body, &position);
			position.table_sizes[TABLE_STACKS] = 0; /* they are not read */
			status = table_reader_start_chunk(tables, &position, &ignored);
		} else if (type >= RECORD_TABLES && type <= RECORD_TABLES + TABLE_FRAMES) {
			status = table_reader_define(tables, type - RECORD_TABLES, &body, &ignored);
		} else if (type == RECORD_LATE_NAMES) {
			take_names(late, tables, &body);
		}
		if (status < 0 || in.overrun || body.overrun)
			return false;
	}
	return true;
}

/* A fault just ends the search: the reader reports it when it gets there. */
static void look_ahead(struct late_names *late, const struct stream *stream,
		       struct catalog *catalog)
{
	struct table_reader tables = { .catalog = catalog };
	struct stream view;
	struct chunk_reader chunks = { .stream = &view };
	struct error ignored;
	bool goes_on;

	stream_open_view(&view, stream);
	view.progress = NULL;
	goes_on = chunk_reader_start(&chunks, &ignored) >= 0;
	while (goes_on && chunk_reader_next(&chunks, &ignored) > 0)
		goes_on =
			scan_chunk(late, &tables, bytes_over(chunks.data.items, chunks.data.count));
	chunk_reader_fini(&chunks);
	stream_close(&view);
	table_reader_fini(&tables);
	late->has_looked = true;
}

void late_names_apply(struct late_names *late, const struct stream *stream,
		      struct table_reader *tables, size_t first)
{
	id_vec *ids = &tables->ids[TABLE_FRAMES];

	for (size_t id = first; stream->seekable && id < ids->count; id++) {
		if (!code_frame_awaits_name(&tables->catalog->code, ids->items[id]))
			continue;
		if (!late->has_looked)
			look_ahead(late, stream, tables->catalog);
		ids->items[id] =
			map_get(&late->frames, pair_key(tables->first_run, id)) ?: ids->items[id];
	}
}

void late_names_fini(struct late_names *late)
{
	map_fini(&late->frames);
}
