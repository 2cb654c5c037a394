/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_DWARF_INFLATE_H
#define ELF_DWARF_INFLATE_H

/*
 * Decompresses debug sections ahead of libdw, where that would be most of a report's time.
 * libdeflate takes a third as long as libelf's zlib, and libelf before 0.189 knows no zstd.
 */

#include <gelf.h>

#include "util/vec.h"

struct inflated_section {
	void *data;
	size_t size;
};

typedef vec_of(struct inflated_section) inflated_vec;

/*
 * Make the sections that give lines and inlined calls plain, and hide the other debug sections.
 * @elf must be a private mapping, and must be ended before @out is released.
 */
void inflate_debug_sections(Elf *elf, inflated_vec *out);
void inflated_fini(inflated_vec *sections);

/* Make libdw read @data, which is borrowed, as the contents of @section. */
void section_replace_contents(Elf_Scn *section, void *data, size_t size);

#endif
