/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_SYMBOLIZER_H
#define ELF_SYMBOLS_SYMBOLIZER_H

/* Gives frames their names, source lines and inlined calls. Every answer is cached. */

#include <time.h>

#include "elf/symbols/files.h"

/* A place in the source. The file is a string id; it and the lines are 0 when unknown. */
struct location {
	uint32_t symbol;
	uint32_t file;
	uint32_t line;
	uint32_t start_line; /* where the function is declared */
};

struct symbolizer;

/* @files must outlive it. */
struct symbolizer *symbolizer_new(struct elf_files *files);
void symbolizer_free(struct symbolizer *symbolizer);

/*
 * The symbol that holds @frame_id, which is also stored in the frame. Never 0: a frame that cannot
 * be named gets a synthetic symbol. A real name that the frame already has stays.
 */
uint32_t symbolizer_symbol(struct symbolizer *symbolizer, uint32_t frame_id);

/* For an unnamed frame in JIT code that has been listed since: a frame with its name. Else 0. */
uint32_t symbolizer_name_late(struct symbolizer *symbolizer, uint32_t frame_id);

/* False under --no-inline. */
bool symbolizer_shows_inlined(const struct symbolizer *symbolizer);

/*
 * The calls inlined at @frame_id, innermost first, and last the symbol that holds it, each with its
 * line. Returns their number, at least 1. *@out is valid until the next call.
 * Under --no-inline there is exactly one. With @lines false the caller needs only the symbols.
 */
size_t symbolizer_locations(struct symbolizer *symbolizer, uint32_t frame_id, bool lines,
			    const struct location **out);

/* Code from a binary's file, borrowed for the life of the files. */
struct machine_code {
	enum arch arch;
	const uint8_t *bytes;
	size_t size;
	size_t frame_at; /* the index of the frame's own address, less than the size */
	bool is_function; /* it is the whole of one; else it is just what follows the frame */
	time_t built; /* when the file was last written; 0 if unknown */
};

/* The code around @frame_id. False, with @why giving cause and remedy, when there is none. */
bool symbolizer_code(struct symbolizer *symbolizer, uint32_t frame_id, struct machine_code *out,
		     struct error *why);

/* The name to show for @symbol, demangled, as a string id. */
uint32_t symbolizer_display_name(struct symbolizer *symbolizer, uint32_t symbol);

#endif
