/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_SORTED_H
#define UTIL_SORTED_H

#include <string.h>

#include "util/base.h"

/* For arrays of strings. */
static inline int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The rest is for arrays of structures whose first member is a uint64_t start address. */

static inline int compare_starts(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* How many of the sorted @items start at or before @address. */
static inline size_t count_starting_by(const void *items, size_t count, size_t item_size,
				       uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (*(const uint64_t *)((const char *)items + middle * item_size) <= address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* The last item of the sorted @vec that starts at or before @address, or NULL. */
#define last_starting_by(vec, address)                                                             \
	({                                                                                         \
		size_t found_ = count_starting_by((vec)->items, (vec)->count,                      \
						  sizeof(*(vec)->items), address);                 \
		found_ ? &(vec)->items[found_ - 1] : NULL;                                         \
	})

#endif
