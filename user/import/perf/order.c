// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/order.h"

#include "util/alloc.h"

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
