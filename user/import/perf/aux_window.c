// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/aux_window.h"

#define STEP_SIZE 16384

void aux_window_fini(struct aux_window *window)
{
	vec_fini(&window->buffer);
}

enum aux_step aux_window_extend(struct aux_window *window)
{
	const aux_range_vec *pieces = &window->stream->pieces;
	size_t kept = bytes_left(&window->bytes), size, got;

	if (!window->piece_left) {
		if (window->next_piece == pieces->count)
			return AUX_END;
		if (pieces->items[window->next_piece].after_gap && !window->gap_told) {
			window->gap_told = true;
			window->bytes = bytes_over(NULL, 0);
			return AUX_GAP;
		}
		window->gap_told = false;
		window->piece = &pieces->items[window->next_piece++];
		window->piece_left = window->piece->size;
	}
	size = MIN(window->piece_left, STEP_SIZE);
	if (kept)
		memmove(window->buffer.items, window->bytes.at, kept);
	vec_reserve(&window->buffer, kept + size);
	got = stream_read_at(window->file,
			     window->piece->file_offset + window->piece->size - window->piece_left,
			     size, window->buffer.items + kept);
	window->piece_left -= size;
	window->bytes = bytes_over(window->buffer.items, kept + got);
	return got == size ? AUX_MORE : AUX_END;
}
