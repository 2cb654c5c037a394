// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/entries.h"

void entries_fini(struct entries *entries)
{
	entries_end_run(entries);
	vec_fini(&entries->tallies);
	vec_fini(entries);
}

static bool is_too_large(size_t count, size_t stride)
{
	return stride > FEW_COUNTERS && count * stride > MAX_TALLIES;
}

static void set_count(struct entries *entries, size_t count)
{
	size_t tallies = count * entries->stride;
	size_t weights = (count - entries->first_of_run) * entries->stride;

	vec_extend(&entries->tallies, tallies);
	vec_extend(&entries->weights, weights);
	entries->tallies.count = tallies;
	entries->weights.count = weights;
	entries->count = count;
}

static void widen_rows(void *rows, size_t count, size_t old_size, size_t new_size)
{
	while (count--) {
		char *row = (char *)rows + count * new_size;

		memmove(row, (char *)rows + count * old_size, old_size);
		memset(row + old_size, 0, new_size - old_size);
	}
}

void entries_widen(struct entries *entries, size_t counters)
{
	size_t old = entries->stride, stride = MAX(counters, old > FEW_COUNTERS ? old * 3 / 2 : 0);

	entries->too_large |= is_too_large(entries->count, stride);
	if (entries->too_large)
		return;
	entries->stride = stride;
	set_count(entries, entries->count);
	widen_rows(entries->tallies.items, entries->count, old * sizeof(struct tally),
		   stride * sizeof(struct tally));
	widen_rows(entries->weights.items, entries->count - entries->first_of_run,
		   old * sizeof(uint64_t), stride * sizeof(uint64_t));
}

/* The loops are apart so that the first can prefetch the memory that the second reads. */
void entries_prefetch(const struct entries *entries, const uint64_t *keys, size_t count)
{
	const struct map *ids = &entries->ids;

	for (size_t i = 0; i < count && ids->slots; i++)
		__builtin_prefetch(&ids->slots[map_home(ids, keys[i])]);
	for (size_t i = 0; i < count; i++) {
		uint32_t id = map_get(ids, keys[i]);

		if (id) {
			__builtin_prefetch(&entries->items[id - 1]);
			__builtin_prefetch(&entries->items[id - 1].region_entries);
			__builtin_prefetch(entries_tallies(entries, id - 1));
			__builtin_prefetch(entries_weights(entries, id - 1));
		}
	}
}

/* The index of @owner's entry, plus one. Else 0, and *@key has moved on to one that is free. */
static in_line uint32_t look_up(const struct entries *entries, const struct owner *owner,
				uint64_t *key)
{
	uint32_t id;

	while ((id = map_get(&entries->ids, *key)) &&
	       memcmp(&entries->items[id - 1].owner, owner, sizeof(*owner)) != 0)
		++*key;
	return id;
}

size_t entries_find(struct entries *entries, const struct owner *owner, uint64_t key)
{
	uint32_t id = look_up(entries, owner, &key);

	if (likely(id))
		return id - 1;
	vec_push(entries, (struct profile_entry){ .owner = *owner });
	set_count(entries, entries->count);
	map_set(&entries->ids, key, entries->count);
	entries->too_large |= is_too_large(entries->count, entries->stride);
	return entries->count - 1;
}

uint64_t entries_transfer(struct entries *entries, size_t from, size_t to, size_t counter,
			  uint64_t most)
{
	uint64_t amount = MIN(most, entries_tallies(entries, from)[counter].value);

	entries_tallies(entries, to)[counter].value += amount;
	entries_tallies(entries, from)[counter].value -= amount;
	return amount;
}

uint64_t entries_move_count(struct entries *entries, size_t entry, size_t counter, uint32_t stack,
			    uint64_t most)
{
	struct owner owner = entries->items[entry].owner;

	/* Moving nothing must add no entry. */
	if (!most || !entries_tallies(entries, entry)[counter].value)
		return 0;
	owner.stack = stack;
	return entries_transfer(entries, entry, entries_find(entries, &owner, owner_key(&owner)),
				counter, most);
}

static void add_entry(struct entries *entries, size_t into, size_t from)
{
	struct profile_entry *sum = &entries->items[into], *part = &entries->items[from];

	sum->strobed_slots |= part->strobed_slots;
	sum->samples += part->samples;
	sum->repeats += part->repeats;
	sum->region_entries += part->region_entries;
	sum->context_entries += part->context_entries;
	sum->borders += part->borders;
	sum->chance_repeats += part->chance_repeats;
	for (size_t i = 0; i < entries->stride; i++) {
		tally_add(&entries_tallies(entries, into)[i], entries_tallies(entries, from)[i]);
		entries_weights(entries, into)[i] += entries_weights(entries, from)[i];
	}
}

static void move_entry(struct entries *entries, size_t to, size_t from)
{
	entries->items[to] = entries->items[from];
	for (size_t i = 0; i < entries->stride; i++) {
		entries_tallies(entries, to)[i] = entries_tallies(entries, from)[i];
		entries_weights(entries, to)[i] = entries_weights(entries, from)[i];
	}
}

void entries_merge(struct entries *entries)
{
	size_t kept = entries->first_of_run;

	map_clear(&entries->ids);
	for (size_t i = kept; i < entries->count; i++) {
		uint64_t key = owner_key(&entries->items[i].owner);
		uint32_t id = look_up(entries, &entries->items[i].owner, &key);

		if (entries->items[i].owner.stack == STACK_DROPPED)
			continue;
		if (id) {
			add_entry(entries, id - 1, i);
		} else {
			move_entry(entries, kept, i);
			map_set(&entries->ids, key, ++kept);
		}
	}
	set_count(entries, kept);
}

/* No later owner is the same as these, since it includes the run. */
void entries_end_run(struct entries *entries)
{
	map_fini(&entries->ids);
	vec_fini(&entries->weights);
	entries->first_of_run = entries->count;
}
