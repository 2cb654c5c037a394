/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_SPARSE_H
#define UTIL_SPARSE_H

/*
 * A table for a few large items at small indices that may lie far apart, such as a state for each
 * CPU. An index that is not in use costs four bytes. A zeroed one is empty.
 */

#include "util/vec.h"

#define sparse_of(type)                                                                            \
	struct {                                                                                   \
		id_vec places; /* by index: its place in used, plus one */                         \
		vec_of(type) used;                                                                 \
	}

/* A pointer to the item at @index, which starts zeroed. Valid until another is added. */
#define sparse_slot(table, index)                                                                  \
	({                                                                                         \
		uint32_t *place_ = vec_slot(&(table)->places, index);                              \
                                                                                                   \
		if (unlikely(!*place_)) {                                                          \
			*place_ = (table)->used.count + 1;                                         \
			vec_extend(&(table)->used, *place_);                                       \
		}                                                                                  \
		&(table)->used.items[*place_ - 1];                                                 \
	})

#define sparse_clear(table) ((void)((table)->places.count = (table)->used.count = 0))
#define sparse_fini(table) (vec_fini(&(table)->places), vec_fini(&(table)->used))

#endif
