// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/ledger/carry.h"

#define FEW_PARTS 8

/* A thread's windows that have the same tags. */
struct part {
	int32_t cpu;
	uint32_t domain;
	bool selected;
	uint64_t entries;
	uint64_t borders;
	uint64_t values[]; /* one for each of the carries' counters */
};

/* What one thread carries in one region and context. Its id is its index plus one. */
struct carry {
	uint32_t thread;
	uint32_t region;
	uint32_t context;
	uint64_t key;
	uint32_t next; /* of its thread, or of the free ones */
	bool loaded;
	u64_vec recent; /* by counter: since the thread's last sample there */
	size_t part_count;
	byte_vec parts; /* of part_size() bytes each */
};

static struct carry *carry_at(const struct carries *carries, uint32_t id)
{
	return &carries->all.items[id - 1];
}

static size_t part_size(const struct carries *carries)
{
	return sizeof(struct part) + carries->counters.count * sizeof(uint64_t);
}

static struct part *part_at(const struct carries *carries, const struct carry *carry, size_t index)
{
	return (void *)(carry->parts.items + index * part_size(carries));
}

void carries_fini(struct carries *carries)
{
	vec_for_each(carry, &carries->all) {
		vec_fini(&carry->recent);
		vec_fini(&carry->parts);
	}
	weigher_fini(&carries->weigher);
	vec_fini(&carries->all);
	vec_fini(&carries->loaded);
	vec_fini(&carries->counters);
	map_fini(&carries->by_key);
	map_fini(&carries->pairs);
	map_fini(&carries->by_thread);
}

void carries_add_slot(struct carries *carries, uint32_t slot)
{
	uint32_t counter = catalog_last_run(carries->catalog)->slot_counters[slot];

	vec_push(&carries->counters, (struct carried_counter){ slot, .counter = counter });
	weigher_add_counter(&carries->weigher, carries->catalog, counter);
}

static out_of_line uint32_t add_carry(struct carries *carries, uint32_t thread, uint32_t region,
				      uint32_t context, uint64_t key)
{
	uint32_t id = carries->first_free;
	struct carry *carry;

	if (!id) {
		vec_push(&carries->all, (struct carry){ 0 });
		id = carries->all.count;
	}
	carry = carry_at(carries, id);
	carries->first_free = carry->next;
	vec_extend(&carry->recent, carries->counters.count);
	carry->thread = thread;
	carry->region = region;
	carry->context = context;
	carry->key = key;
	carry->next = map_get(&carries->by_thread, thread);
	map_set(&carries->by_key, key, id);
	map_set(&carries->by_thread, thread, id);
	return id;
}

static in_line struct carry *find_carry(struct carries *carries, uint32_t thread, uint32_t region,
					uint32_t context)
{
	struct carry *carry = carries->latest ? carry_at(carries, carries->latest) : NULL;
	uint64_t key = pair_key(thread, region);

	if (carry && carry->thread == thread && carry->region == region &&
	    carry->context == context)
		return carry;
	/* No string's id comes near these numbers. */
	if (context)
		key = pair_key(thread, ~map_number(&carries->pairs, pair_key(region, context)));
	carries->latest =
		map_get(&carries->by_key, key) ?: add_carry(carries, thread, region, context, key);
	return carry_at(carries, carries->latest);
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	return ORDER(a->cpu, b->cpu) ?: ORDER(a->domain, b->domain) ?: a->selected - b->selected;
}

/* Keeps a carry that roams many CPUs to about twice its distinct tags. */
static out_of_line void merge_parts(const struct carries *carries, struct carry *carry)
{
	size_t kept = 1;

	qsort(carry->parts.items, carry->part_count, part_size(carries), compare_parts);
	for (size_t at = 1; at < carry->part_count; at++) {
		struct part *last = part_at(carries, carry, kept - 1);
		const struct part *part = part_at(carries, carry, at);

		if (compare_parts(part, last)) {
			memmove(part_at(carries, carry, kept++), part, part_size(carries));
			continue;
		}
		last->entries += part->entries;
		last->borders += part->borders;
		for (size_t i = 0; i < carries->counters.count; i++)
			last->values[i] += part->values[i];
	}
	carry->part_count = kept;
	vec_reserve(&carry->parts, 2 * kept * part_size(carries));
}

/* A second part with the same tags is harmless, so only the latest few are searched. */
static in_line struct part *find_part(const struct carries *carries, struct carry *carry,
				      int32_t cpu, uint32_t domain, bool selected)
{
	size_t oldest = carry->part_count - MIN(carry->part_count, FEW_PARTS);
	size_t size = part_size(carries);
	struct part *part;

	for (size_t i = carry->part_count; i-- > oldest;) {
		part = part_at(carries, carry, i);
		if (part->cpu == cpu && part->domain == domain && part->selected == selected)
			return part;
	}
	if (unlikely(oldest && (carry->part_count + 1) * size > carry->parts.capacity))
		merge_parts(carries, carry);
	vec_reserve(&carry->parts, (carry->part_count + 1) * size);
	part = memset(part_at(carries, carry, carry->part_count++), 0, size);
	part->cpu = cpu;
	part->domain = domain;
	part->selected = selected;
	return part;
}

void carries_add(struct carries *carries, const struct window *window)
{
	struct carry *carry = find_carry(carries, window->thread, window->region, window->context);
	struct part *part = find_part(carries, carry, carries->by_cpu ? window->cpu : CPU_UNKNOWN,
				      window->domain, window->selected);

	for (size_t i = 0, count = carries->counters.count; i < count; i++) {
		uint64_t value = window->values[carries->counters.items[i].slot];

		part->values[i] += value;
		carry->recent.items[i] += value;
	}
	part->entries += window->entries;
	part->borders += window->borders;
	if (carries->is_sampled)
		weigher_add_window(&carries->weigher, window->cpu,
				   window->values[carries->counters.items[0].slot], true);
	if (unlikely(!carry->loaded)) {
		carry->loaded = true;
		vec_push(&carries->loaded, carries->latest);
	}
}

void carries_skip(struct carries *carries, const struct window *window)
{
	if (carries->is_sampled)
		weigher_add_window(&carries->weigher, window->cpu,
				   window->values[carries->counters.items[0].slot], false);
}

void carries_sample(struct carries *carries, const struct owner *owner, int32_t cpu, bool selected)
{
	struct carry *carry = find_carry(carries, owner->thread, owner->region, owner->context);
	struct charge *charge = charges_next(carries->charges, owner, carries->counters.count);

	weigher_weigh(&carries->weigher, cpu,
		      carries->catalog->threads.items[owner->thread].program, carry->recent.items,
		      charge);
	charge->is_weight = charge->is_hit = true;
	charge->is_sample = !carries->counters.items[0].slot;
	if (selected)
		charges_commit(carries->charges);
	for (size_t i = 0; i < carries->counters.count; i++) {
		carries->counters.items[i].attributed += carry->recent.items[i];
		carry->recent.items[i] = 0;
	}
}

static void release(struct carries *carries, struct carry *carry)
{
	struct carried_counter *carried = carries->counters.items;
	size_t count = carries->counters.count;

	for (size_t at = 0; at < carry->part_count; at++) {
		const struct part *part = part_at(carries, carry, at);
		struct charge *charge = charges_next(carries->charges, &carries->unsampled, count);
		uint64_t any = 0;

		for (size_t i = 0; i < count; i++) {
			charge->values[i] =
				(struct sample_value){ carried[i].counter, part->values[i] };
			any |= part->values[i];
		}
		charge->owner.thread = carry->thread;
		charge->owner.region = carry->region;
		charge->owner.context = carry->context;
		charge->owner.cpu = part->cpu;
		charge->owner.domain = part->domain;
		if (!carried[0].slot) {
			charge->context_entries = part->entries;
			charge->borders = part->borders;
		}
		if (part->selected && (any || charge->context_entries || charge->borders))
			charges_commit(carries->charges);
	}
	for (size_t i = 0; i < count; i++) {
		carried[i].unsampled += carry->recent.items[i];
		carry->recent.items[i] = 0;
	}
	carry->part_count = 0;
	vec_fini(&carry->parts);
}

void carries_release_thread(struct carries *carries, uint32_t thread)
{
	for (uint32_t id = map_get(&carries->by_thread, thread), next; id; id = next) {
		struct carry *carry = carry_at(carries, id);

		release(carries, carry);
		map_remove(&carries->by_key, carry->key);
		next = carry->next;
		carry->next = carries->first_free;
		carries->first_free = id;
	}
	map_remove(&carries->by_thread, thread);
	carries->latest = 0;
}

void carries_release_all(struct carries *carries)
{
	vec_for_each(id, &carries->loaded) {
		release(carries, carry_at(carries, *id));
		carry_at(carries, *id)->loaded = false;
	}
	carries->loaded.count = 0;
}
