/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_JIT_TRAMPOLINE_H
#define ELF_SYMBOLS_JIT_TRAMPOLINE_H

/*
 * With -X perf, Python calls its interpreter through a trampoline for each function. They are all
 * copies of a few instructions, so a line of its map is enough to know the code.
 */

#include "elf/dwarf/cfi.h"
#include "model/event.h"
#include "util/ranges.h"

/* False unless the map's @line is that of a known trampoline. */
bool jit_trampoline_code(enum arch arch, const struct range *line, struct segment *text);

#endif
