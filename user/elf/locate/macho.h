/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_LOCATE_MACHO_H
#define ELF_LOCATE_MACHO_H

/* As much of a Mach-O file as it takes to place addresses in it. Names come from elsewhere. */

#include "model/event.h"
#include "util/vec.h"

/* The code of a program, by link-time address. */
struct program_text {
	enum arch arch;
	struct build_id id;
	uint64_t base; /* of its first segment: a load address less this is the slide */
	uint64_t start;
	uint64_t end;
	const uint8_t *code; /* from start to end, borrowed; NULL in a debug file */
};

typedef vec_of(struct program_text) program_text_vec;

/* Add each 64-bit program in @data, which may be a universal file. */
void macho_read(const uint8_t *data, size_t size, program_text_vec *out);

/* The file inside the dSYM folder @path, or else @path itself; to be freed. */
char *macho_resolve_bundle(const char *path);

#endif
