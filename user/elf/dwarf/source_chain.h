/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_DWARF_SOURCE_CHAIN_H
#define ELF_DWARF_SOURCE_CHAIN_H

#include "util/vec.h"

/* One function at an address, and the place in it. Names are string ids, 0 when unknown. */
struct source_step {
	uint32_t function;
	uint32_t file;
	uint32_t line;
};

/* The inlined calls at an address, innermost first, and last the function that holds them. */
typedef vec_of(struct source_step) source_chain;

#endif
