/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_COMPARE_OUTLINE_H
#define ANALYSE_COMPARE_OUTLINE_H

/*
 * What each source line of a function was compiled to, in a form that two builds can be compared by.
 * It comes from the binary, since the source on disk may have been edited since.
 */

#include "analyse/views/profile.h"
#include "elf/symbols/disassembler.h"

struct outline_line {
	uint64_t scope; /* a hash of its file's base name, and of its function if that is inlined */
	uint64_t source_scope; /* the same, with its function even if that is not inlined */
	bool is_outlined;
	uint32_t line;
	uint32_t file;
	uint32_t instructions;
	uint64_t kinds; /* a bit for each mnemonic, by its hash */
	uint64_t mnemonics, texts; /* sums of hashes, so that the order does not matter */
};

/* Set ->functions, and zero the rest. */
struct outline {
	struct functions *functions;
	vec_of(struct outline_line) lines;

	/* Private. */
	struct map line_ids, symbols;
	struct disassembler *disassembler;
};

/*
 * Add every line of the symbol that holds @frame. If its code cannot be read, that is only the lines
 * of its start and of the frame, with no instructions.
 */
void outline_add(struct outline *outline, uint32_t frame);

/* Add @line, from another outline, in its source_scope. */
void outline_adopt(struct outline *outline, const struct outline_line *line);

/* Order the lines by scope and number. Nothing may be added until it is cleared. */
void outline_sort(struct outline *outline);
void outline_clear(struct outline *outline);
void outline_fini(struct outline *outline);

/* From 1, for lines whose code has nothing in common, to 6. */
double outline_likeness(const struct outline_line *a, const struct outline_line *b);

#endif
