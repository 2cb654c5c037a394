/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_ADDRESS_SPACE_H
#define MODEL_ADDRESS_SPACE_H

/*
 * A process's executable memory. Copies share their storage, so a fork takes constant time, and a
 * change or a lookup takes logarithmic time. A zeroed one is empty.
 */

#include "util/base.h"

struct area {
	uint64_t start;
	uint64_t end;
	uint64_t bias; /* an address less this is its offset in the binary */
	uint32_t binary;
};

struct area_node;

struct address_space {
	struct area_node *root;
};

/* Add @area, which must not be empty, in place of whatever it overlaps. */
void address_space_map(struct address_space *space, const struct area *area);

/* The area that holds @address, or NULL. Valid until @space changes. */
const struct area *address_space_find(const struct address_space *space, uint64_t address);

/* The last area that starts at or before @address, or NULL. */
const struct area *address_space_before(const struct address_space *space, uint64_t address);

/* Replace the contents of @space. Later changes to either do not show in the other. */
void address_space_copy(struct address_space *space, const struct address_space *from);

void address_space_clear(struct address_space *space);

#endif
