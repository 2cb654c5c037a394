/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_DWARF_SCOPES_H
#define ELF_DWARF_SCOPES_H

/*
 * Finds the function and the inlined calls at an address in one unit. dwarf_getscopes() would walk
 * the unit for every address; this walks it once, and then each function that is hit once.
 */

#include <elfutils/libdw.h>

#include "util/vec.h"

/* One range of addresses of a DIE. */
struct scope {
	uint64_t start;
	uint64_t end;
	Dwarf_Die die;
	uint32_t depth; /* of an inlined call: how many it is inside */
	uint32_t item; /* an index into one of its owner's tables */
};

typedef vec_of(struct scope) scope_vec;
typedef vec_of(Dwarf_Die) die_vec;

/* Add the ranges of @die, leaving out those of code that the linker dropped. */
void scopes_add(scope_vec *scopes, Dwarf_Die *die, uint64_t unit_base, uint32_t depth,
		uint32_t item);

/* A zeroed one has indexed nothing yet. */
struct unit_scopes {
	uint64_t
		base; /* what its ranges count from, if it is from a package; libdw knows the others' */
	unsigned int passes;
	scope_vec functions;
	vec_of(scope_vec) calls; /* by a function's item, less one */
};

/* Replace @out with the function at @address and then its inlined calls, outermost first. */
void unit_scopes_find(struct unit_scopes *scopes, Dwarf_Die *unit, uint64_t address, die_vec *out);
void unit_scopes_fini(struct unit_scopes *scopes);

#endif
