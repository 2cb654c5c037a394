/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_DWARF_DEBUG_INFO_H
#define ELF_DWARF_DEBUG_INFO_H

/* Source lines and inlined calls from DWARF. Units and functions are indexed when first hit. */

#include "elf/locate/search.h"

/* One function at an address, and the place in it. Names are string ids, 0 when unknown. */
struct source_step {
	uint32_t function;
	uint32_t file;
	uint32_t line;
	uint32_t start_line; /* of the function */
};

/* The inlined calls at an address, innermost first, and last the function that holds them. */
typedef vec_of(struct source_step) source_chain;

struct debug_info;

/* For @binary's DWARF in @image. NULL, perhaps after a warning, if that is of no use. */
struct debug_info *debug_info_new(const struct lookup *lookup, uint32_t binary,
				  const struct image *image);

/* Takes NULL. */
void debug_info_free(struct debug_info *info);

/* Replace @out with what is at the link-time @address; empty if nothing is known. */
void debug_info_find(struct debug_info *info, uint64_t address, bool lines, source_chain *out);

/* The .dwp package that has its split units, or NULL. */
const struct image *debug_info_package(struct debug_info *info);

/* A .dwo file, as string ids. */
struct split_file {
	uint32_t name; /* as its unit has it */
	uint32_t built_at; /* the full path */
};

typedef vec_of(struct split_file) split_file_vec;

void debug_info_split_files(struct debug_info *info, split_file_vec *out);

#endif
