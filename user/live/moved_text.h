/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MOVED_TEXT_H
#define LIVE_MOVED_TEXT_H

/*
 * Text that was moved onto huge pages before recording began. /proc shows only the copy, but the rest
 * of its file is still mapped beside it.
 */

#include "model/event.h"

/* A line of /proc/PID/maps. A zeroed one stands for none. */
struct maps_line {
	struct mapping map;
	bool is_executable;
};

/*
 * Whether @line holds the text of the file that the line before or after it maps. If so, @out is the
 * mapping that it replaced.
 */
bool moved_text_find(int32_t pid, const struct maps_line *before, const struct maps_line *line,
		     const struct maps_line *after, struct mapping *out);

#endif
