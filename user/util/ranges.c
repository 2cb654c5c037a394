// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/ranges.h"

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

struct range *range_new(uint64_t start, uint64_t end, const char *name, size_t name_length)
{
	struct range *range = alloc_zeroed(1, sizeof(*range) + name_length + 1);

	range->start = start;
	range->end = end;
	memcpy(range->name, name, name_length);
	return range;
}

static void insert(struct ranges *ranges, struct range *added, bool merges)
{
	struct range *old;

	if (added->start >= added->end) {
		free(added);
		return;
	}
	while ((old = find_overlap(ranges, added->start, added->end))) {
		if (merges) {
			added->start = MIN(added->start, old->start);
			added->end = MAX(added->end, old->end);
			if (strcmp(added->name, old->name) != 0)
				added->name[0] = '\0';
		}
		tdelete(old, &ranges->tree, compare);
		free(old);
	}
	if (!tsearch(added, &ranges->tree, compare))
		memory_exhausted();
}

void ranges_set(struct ranges *ranges, uint64_t start, uint64_t end, const char *name,
		size_t name_length)
{
	insert(ranges, range_new(start, end, name, name_length), false);
}

void ranges_merge(struct ranges *ranges, uint64_t start, uint64_t end, const char *name,
		  size_t name_length)
{
	insert(ranges, range_new(start, end, name, name_length), true);
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
	return address == UINT64_MAX ? NULL : find_overlap(ranges, address, address + 1);
}

bool ranges_overlap(const struct ranges *ranges, uint64_t start, uint64_t end)
{
	return start < end && find_overlap(ranges, start, end);
}

void ranges_fini(struct ranges *ranges)
{
	tdestroy(ranges->tree, free);
	ranges->tree = NULL;
}
