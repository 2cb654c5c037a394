/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_LISTING_H
#define ELF_LISTING_H

/* What the two text listings of symbols, kallsyms and JIT maps, have in common. */

#include "util/bytes.h"
#include "util/vec.h"

/* Longer lines are skipped. */
#define MAX_LISTING_LINE 65536

/* Reads a file that may still grow, a piece at a time. A zeroed one is at the start. */
struct listing {
	byte_vec partial_line;
	bool skipping;
};

typedef void listing_line_fn(void *argument, struct bytes line);

/* Call @take for each line that @data completes, without its line ending. */
void listing_feed(struct listing *listing, const uint8_t *data, size_t size, listing_line_fn *take,
		  void *argument);

/* Feed the next piece of @fd. Returns false at its end. */
bool listing_read(struct listing *listing, int fd, listing_line_fn *take, void *argument);

void listing_fini(struct listing *listing);

/* Take a hexadecimal number, with or without 0x, and the blanks that must follow it. */
bool listing_hex(struct bytes *line, uint64_t *out);

#endif
