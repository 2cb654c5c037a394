// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/ranges.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

/* Ranges that overlap are equal. */
static int compare(const void *first, const void *second)
{
	const struct range *a = first, *b = second;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static struct range *find_overlap(const struct ranges *ranges, uint64_t start, uint64_t end)
{
	struct range key = { start, end };
	struct range **found = tfind(&key, &ranges->tree, compare);

	return found ? *found : NULL;
}

void ranges_set(struct ranges *ranges, uint64_t start, uint64_t end, const char *name,
		size_t name_length)
{
	struct range *range;

	if (start >= end)
		return;
	while ((range = find_overlap(ranges, start, end))) {
		tdelete(range, &ranges->tree, compare);
		free(range);
	}
	range = alloc_zeroed(1, sizeof(*range) + name_length + 1);
	range->start = start;
	range->end = end;
	memcpy(range->name, name, name_length);
	if (!tsearch(range, &ranges->tree, compare))
		memory_exhausted();
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
	return address == UINT64_MAX ? NULL : find_overlap(ranges, address, address + 1);
}

void ranges_fini(struct ranges *ranges)
{
	tdestroy(ranges->tree, free);
	ranges->tree = NULL;
}
