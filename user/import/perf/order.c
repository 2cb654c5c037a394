// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/order.h"

#include "util/alloc.h"

#define MAX_HORIZON_STEPS 32768

void perf_order_fini(struct perf_order *order)
{
	struct held_record *held;

	while ((held = perf_order_take(order, UINT64_MAX)))
		free(held);
	heap_fini(&order->heap);
}

static size_t held_size(const struct perf_fields *fields)
{
	return sizeof(struct held_record) + fields->used_size;
}

void perf_order_add(struct perf_order *order, uint64_t key, const struct perf_record *record,
		    const struct perf_fields *fields)
{
	struct held_record *held = alloc_resize(NULL, held_size(fields), 1);

	held->record = *record;
	held->fields = *fields;
	memcpy(held->body, record->body.at, fields->used_size);
	held->record.body.at = held->body;
	held->record.body.end = held->body + fields->used_size;
	order->bytes += held_size(fields);
	heap_push(&order->heap, (struct heap_entry){ key, order->added++, held });
}

struct held_record *perf_order_take(struct perf_order *order, uint64_t limit)
{
	const struct heap_entry *least = heap_least(&order->heap);
	struct held_record *held;

	if (!least || least->key > limit)
		return NULL;
	held = least->item;
	heap_pop(&order->heap);
	order->bytes -= held_size(&held->fields);
	return held;
}

static void double_step(struct perf_horizon *horizon)
{
	uint64_t *earliest = horizon->earliest.items;
	size_t count = horizon->earliest.count;

	for (size_t i = 0; i < count; i++)
		earliest[i / 2] = i % 2 ? MIN(earliest[i / 2], earliest[i]) : earliest[i];
	horizon->earliest.count = (count + 1) / 2;
	horizon->step_shift++;
}

void perf_horizon_add(struct perf_horizon *horizon, uint64_t position, uint64_t time_ns)
{
	while (position >> horizon->step_shift >= MAX_HORIZON_STEPS)
		double_step(horizon);
	while (horizon->earliest.count <= position >> horizon->step_shift)
		vec_push(&horizon->earliest, UINT64_MAX);
	*vec_last(&horizon->earliest) = MIN(*vec_last(&horizon->earliest), time_ns);
}

void perf_horizon_complete(struct perf_horizon *horizon)
{
	uint64_t *earliest = horizon->earliest.items;

	for (size_t i = horizon->earliest.count; i > 1; i--)
		earliest[i - 2] = MIN(earliest[i - 2], earliest[i - 1]);
}

uint64_t perf_horizon_at(const struct perf_horizon *horizon, uint64_t position)
{
	uint64_t step = position >> horizon->step_shift;

	return step < horizon->earliest.count ? horizon->earliest.items[step] : UINT64_MAX;
}
