/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_RANGES_H
#define UTIL_RANGES_H

/* Named address ranges for code that comes and goes. */

#include "util/base.h"

struct range {
	uint64_t start;
	uint64_t end;
	char name[];
};

/* A zeroed one is empty. */
struct ranges {
	void *tree;
};

/* To be freed. */
struct range *range_new(uint64_t start, uint64_t end, const char *name, size_t name_length);

/* Add a range in place of all those that it overlaps. An empty range is ignored. */
void ranges_set(struct ranges *ranges, uint64_t start, uint64_t end, const char *name,
		size_t name_length);

/* The same, but it grows to cover them, and its name is "" unless they all have that name. */
void ranges_merge(struct ranges *ranges, uint64_t start, uint64_t end, const char *name,
		  size_t name_length);

/* Valid until the next change; NULL when no range holds @address. */
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);

/* Whether any range has an address from @start to just before @end. */
bool ranges_overlap(const struct ranges *ranges, uint64_t start, uint64_t end);

void ranges_fini(struct ranges *ranges);

#endif
