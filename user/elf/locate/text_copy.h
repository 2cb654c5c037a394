/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_LOCATE_TEXT_COPY_H
#define ELF_LOCATE_TEXT_COPY_H

/*
 * Whether memory that no ELF file backs holds a copy of one's text. A program makes such a copy to run
 * from huge pages, or when it unpacks itself.
 */

#include "elf/locate/image.h"
#include "model/address_space.h"

enum text_match {
	TEXT_UNKNOWN, /* the memory has gone, may not be read, or has not been filled yet */
	TEXT_SAME,
	TEXT_DIFFERENT,
};

/*
 * Compares @area of the running process @pid with @image; of a large one, pages spread over it.
 * @mapped_ns is when the area was mapped, or 0 if /proc has just shown it.
 */
enum text_match text_copy_compare(int32_t pid, uint64_t mapped_ns, const struct image *image,
				  const struct area *area);

/* Where @image's text would be mapped, if it were loaded with @slide on pages of @page bytes. */
bool text_copy_area(const struct image *image, uint64_t slide, uint64_t page, struct area *out);

/* Whether @program is linked against the library at @path, which can then never be unloaded. */
bool text_copy_is_needed(const struct image *program, const char *path);

#endif
