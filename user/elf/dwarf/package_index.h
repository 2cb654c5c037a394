/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_DWARF_PACKAGE_INDEX_H
#define ELF_DWARF_PACKAGE_INDEX_H

/* A .dwp file's .debug_cu_index: DWARF 5, section 7.3.5.3. GNU's version 2 has the same layout. */

#include "util/bytes.h"
#include "util/map.h"

struct package_index {
	uint32_t version, columns, units;
	struct map rows; /* by a unit's id; they count from 1 */
	struct bytes table; /* a row of section ids, the rows of offsets, then those of sizes */
};

/* Fill the zeroed @out, which borrows @bytes. A damaged index has no rows. */
void package_index_read(struct bytes bytes, struct package_index *out);
void package_index_fini(struct package_index *index);

/* The part of @section, whose DW_SECT_ number is @id, that belongs to the unit in @row. */
struct bytes package_index_part(const struct package_index *index, uint32_t row, uint32_t id,
				struct bytes section);

#endif
