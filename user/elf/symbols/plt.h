/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_PLT_H
#define ELF_SYMBOLS_PLT_H

/*
 * Names PLT stubs. Linkers lay them out in many ways, but each stub jumps through a GOT slot, and
 * the slot's relocation names the function.
 */

#include "elf/locate/image.h"
#include "util/vec.h"

struct plt_stub {
	uint64_t start;
	uint64_t end;
	const char *name; /* of its target, borrowed from the image; NULL for an IFUNC */
	uint64_t resolver; /* an IFUNC's address */
};

typedef vec_of(struct plt_stub) plt_stub_vec;

void plt_read(const struct image *image, plt_stub_vec *out);

#endif
