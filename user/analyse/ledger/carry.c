// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/ledger/carry.h"

#define FEW_PARTS 8

/* A thread's windows that have the same tags. */
struct part {
	int32_t cpu;
	uint32_t domain;
	bool selected;
	uint64_t values[MAX_SLOTS];
};

/* What one thread carries in one region. Its id is its index plus one. */
struct carry {
	uint32_t thread;
	uint32_t region;
	uint32_t next; /* of its thread, or of the free ones */
	bool loaded;
	bool holds;
	vec_of(struct part) parts;
};

static struct carry *carry_at(const struct carries *carries, uint32_t id)
{
	return &carries->all.items[id - 1];
}

void carries_fini(struct carries *carries)
{
	vec_for_each(carry, &carries->all)
		vec_fini(&carry->parts);
	vec_fini(&carries->all);
	vec_fini(&carries->loaded);
	vec_fini(&carries->holding);
	map_fini(&carries->by_key);
	map_fini(&carries->by_thread);
}

static out_of_line uint32_t add_carry(struct carries *carries, uint32_t thread, uint32_t region)
{
	uint32_t id = carries->first_free;
	struct carry *carry;

	if (!id) {
		vec_push(&carries->all, (struct carry){ 0 });
		id = carries->all.count;
	}
	carry = carry_at(carries, id);
	carries->first_free = carry->next;
	carry->thread = thread;
	carry->region = region;
	carry->next = map_get(&carries->by_thread, thread);
	map_set(&carries->by_key, pair_key(thread, region), id);
	map_set(&carries->by_thread, thread, id);
	return id;
}

static uint32_t find_carry(struct carries *carries, uint32_t thread, uint32_t region)
{
	return map_get(&carries->by_key, pair_key(thread, region)) ?:
		       add_carry(carries, thread, region);
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	if (a->cpu != b->cpu)
		return a->cpu < b->cpu ? -1 : 1;
	if (a->domain != b->domain)
		return a->domain < b->domain ? -1 : 1;
	return a->selected - b->selected;
}

/* Keeps a carry that roams many CPUs without a sample to about twice its distinct tags. */
static void merge_parts(struct carry *carry)
{
	size_t kept = 0;

	vec_sort(&carry->parts, compare_parts);
	vec_for_each(part, &carry->parts) {
		if (!kept || compare_parts(part, &carry->parts.items[kept - 1])) {
			carry->parts.items[kept++] = *part;
			continue;
		}
		for (size_t slot = 0; slot < MAX_SLOTS; slot++)
			carry->parts.items[kept - 1].values[slot] += part->values[slot];
	}
	carry->parts.count = kept;
	vec_reserve(&carry->parts, 2 * kept);
}

/* A second part with the same tags is harmless, so only the latest few are searched. */
static struct part *find_part(struct carry *carry, int32_t cpu, uint32_t domain, bool selected)
{
	size_t oldest = carry->parts.count - MIN(carry->parts.count, FEW_PARTS);

	for (size_t i = carry->parts.count; i-- > oldest;) {
		struct part *part = &carry->parts.items[i];

		if (part->cpu == cpu && part->domain == domain && part->selected == selected)
			return part;
	}
	if (unlikely(oldest && carry->parts.count == carry->parts.capacity))
		merge_parts(carry);
	vec_push(&carry->parts,
		 (struct part){ .cpu = cpu, .domain = domain, .selected = selected });
	return vec_last(&carry->parts);
}

static void note_holding(struct carries *carries, struct carry *carry)
{
	bool holds = carry->parts.count;

	if (holds != carry->holds)
		*vec_slot(&carries->holding, carry->thread) += holds ? 1 : -1;
	carry->holds = holds;
}

void carries_add(struct carries *carries, const struct window *window)
{
	uint32_t id = find_carry(carries, window->thread, window->region);
	struct carry *carry = carry_at(carries, id);
	struct part *part = find_part(carry, carries->by_cpu ? window->cpu : CPU_UNKNOWN,
				      window->domain, window->selected);

	for (uint32_t slot = 0; slot < carries->run.slot_count; slot++)
		part->values[slot] += window->values[slot];
	note_holding(carries, carry);
	if (!carry->loaded) {
		carry->loaded = true;
		vec_push(&carries->loaded, id);
	}
}

/* Move the @slots of @part to @books, and to the owner of @charge if the part is selected. */
static void charge_part(const struct carries *carries, struct part *part, unsigned int slots,
			struct charge *charge, uint64_t books[MAX_SLOTS])
{
	struct sample_value values[MAX_SLOTS];
	uint32_t count = 0;
	uint64_t any = 0;

	for (uint32_t slot = 0; slot < carries->run.slot_count; slot++) {
		if (!(slots & 1U << slot))
			continue;
		values[count].counter = carries->run.slot_counters[slot];
		values[count++].value = part->values[slot];
		books[slot] += part->values[slot];
		any |= part->values[slot];
		part->values[slot] = 0;
	}
	if (!part->selected || !carries->take || !(any || charge->is_hit))
		return;
	charge->owner.cpu = part->cpu;
	charge->owner.domain = part->domain;
	charge->values = values;
	charge->value_count = count;
	carries->take(carries->argument, charge);
	charge->values = NULL;
}

static bool is_empty(const struct carries *carries, const struct part *part)
{
	uint64_t any = 0;

	for (uint32_t slot = 0; slot < carries->run.slot_count; slot++)
		any |= part->values[slot];
	return !any;
}

void carries_take(struct carries *carries, const struct owner *owner, uint32_t trigger_slot,
		  bool selected)
{
	unsigned int riders = ~(unsigned int)carries->run.trigger_slots;
	unsigned int slots = 1U << trigger_slot | (trigger_slot ? 0 : riders);
	struct carry *carry = carry_at(carries, find_carry(carries, owner->thread, owner->region));
	/* The sample itself counts where it was taken, even if nothing is carried from there. */
	const struct part *home = find_part(carry, owner->cpu, owner->domain, selected);
	struct charge charge = { .owner = *owner };
	size_t kept = 0;

	vec_for_each(part, &carry->parts) {
		charge.is_hit = part == home;
		charge.is_sample = part == home && !trigger_slot;
		charge_part(carries, part, slots, &charge, carries->attributed);
		if (!is_empty(carries, part))
			carry->parts.items[kept++] = *part;
	}
	carry->parts.count = kept;
	note_holding(carries, carry);
}

static void release(struct carries *carries, struct carry *carry)
{
	struct charge charge = { .owner = carries->unsampled };

	charge.owner.thread = carry->thread;
	charge.owner.region = carry->region;
	vec_for_each(part, &carry->parts)
		charge_part(carries, part, ~0U, &charge, carries->released);
	vec_fini(&carry->parts);
	note_holding(carries, carry);
}

void carries_release_thread(struct carries *carries, uint32_t thread)
{
	for (uint32_t id = map_get(&carries->by_thread, thread), next; id; id = next) {
		struct carry *carry = carry_at(carries, id);

		release(carries, carry);
		map_remove(&carries->by_key, pair_key(thread, carry->region));
		next = carry->next;
		carry->next = carries->first_free;
		carries->first_free = id;
	}
	map_remove(&carries->by_thread, thread);
}

void carries_release_all(struct carries *carries)
{
	vec_for_each(id, &carries->loaded) {
		release(carries, carry_at(carries, *id));
		carry_at(carries, *id)->loaded = false;
	}
	carries->loaded.count = 0;
}
