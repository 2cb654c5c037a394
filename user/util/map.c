// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/map.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define FIRST_SLOT_COUNT 16

static struct map_slot *find_slot(const struct map *map, uint64_t key)
{
	uint32_t at = map_home(map, key);

	while (map->slots[at].value && map->slots[at].key != key)
		at = (at + 1) & map->mask;
	return &map->slots[at];
}

static void grow(struct map *map)
{
	size_t old_count = map->slots ? (size_t)map->mask + 1 : 0;
	size_t new_count = MAX(old_count * 2, FIRST_SLOT_COUNT);
	struct map_slot *old = map->slots;

	/* Not calloc(): a fresh page that is read before it is written faults twice. */
	map->slots =
		memset(alloc_resize(NULL, new_count, sizeof(*old)), 0, new_count * sizeof(*old));
	map->mask = new_count - 1;
	for (size_t i = 0; i < old_count; i++) {
		if (old[i].value)
			*find_slot(map, old[i].key) = old[i];
	}
	free(old);
}

void map_set(struct map *map, uint64_t key, uint32_t value)
{
	struct map_slot *slot;

	if (!map->slots || map->count >= map->mask / 3 * 2)
		grow(map);
	slot = find_slot(map, key);
	map->count += !slot->value;
	*slot = (struct map_slot){ key, value };
}

void map_remove(struct map *map, uint64_t key)
{
	uint32_t hole;

	if (!map_get(map, key))
		return;
	hole = find_slot(map, key) - map->slots;
	/* Pull back each later entry that the hole would cut off from its home slot. */
	for (uint32_t at = (hole + 1) & map->mask; map->slots[at].value;
	     at = (at + 1) & map->mask) {
		uint32_t from_home = (at - map_home(map, map->slots[at].key)) & map->mask;

		if (from_home >= ((at - hole) & map->mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole] = (struct map_slot){ 0 };
	map->count--;
}

void map_clear(struct map *map)
{
	if (map->slots)
		memset(map->slots, 0, ((size_t)map->mask + 1) * sizeof(*map->slots));
	map->count = 0;
}

void map_fini(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}
