/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_JIT_LINES_H
#define ELF_SYMBOLS_JIT_LINES_H

/* The source lines of one function of a jitdump. */

#include "elf/dwarf/cfi.h"
#include "util/bytes.h"
#include "util/vec.h"

/* A zeroed one is empty. */
struct jit_lines {
	vec_of(struct jit_line) entries; /* by offset */
	vec_of(char) files;
};

/* Read a @record of lines. One that is damaged, or not for the function at @text, gives none. */
void jit_lines_init(struct jit_lines *lines, struct bytes record, const struct segment *text,
		    const char *function, bool is_from_v8);
void jit_lines_fini(struct jit_lines *lines);

/* The line of the instruction at @offset in the function, with its @file; or 0. */
uint32_t jit_lines_find(const struct jit_lines *lines, uint64_t offset, const char **file);

#endif
