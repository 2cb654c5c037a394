// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/vec.h"

#include "util/alloc.h"

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	*capacity = MAX(MAX(needed, 4), *capacity + *capacity / 2);
	return alloc_resize(items, *capacity, item_size);
}
