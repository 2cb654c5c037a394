// SPDX-License-Identifier: GPL-2.0-or-later
#include "owners.h"

#include <err.h>

static struct thread *threads;

void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		err(1, "tally");
	return memory;
}

struct thread *thread_find(uint32_t tid)
{
	struct thread *thread;

	HASH_FIND_BYHASHVALUE(hh, threads, &tid, sizeof(tid), tid, thread);
	if (!thread) {
		thread = allocate(sizeof(*thread));
		thread->tid = tid;
		HASH_ADD_BYHASHVALUE(hh, threads, tid, sizeof(tid), tid, thread);
	}
	return thread;
}

struct owner *thread_owner(struct thread *thread, uint64_t domain)
{
	static uint64_t last_serial;
	struct owner *owner = thread->owners;

	while (owner && (owner->domain != domain || owner->region != thread->region))
		owner = owner->next;
	if (!owner) {
		owner = allocate(sizeof(*owner));
		*owner = (struct owner){ ++last_serial, domain, thread->region,
					 .next = thread->owners };
		thread->owners = owner;
	}
	return owner;
}

uint64_t *owner_executions(struct owner *owner, uint32_t block, uint32_t length)
{
	const struct pmctally_item key = { .block = block, .length = length };
	const size_t key_size = offsetof(struct pmctally_item, executions);
	struct item *item;

	HASH_FIND_BYHASHVALUE(hh, owner->items, &key, key_size, block, item);
	if (!item) {
		item = allocate(sizeof(*item));
		item->counted = key;
		HASH_ADD_BYHASHVALUE(hh, owner->items, counted, key_size, block, item);
	}
	return (uint64_t *)&item->counted.executions;
}

void thread_settle_fault(struct thread *thread, bool is_retried)
{
	struct faulted *faulted = &thread->faulted;

	if (faulted->owner && faulted->length > is_retried)
		++*owner_executions(faulted->owner, faulted->block, faulted->length - is_retried);
	faulted->owner = NULL;
}

static void write_owner(const struct thread *thread, struct owner *owner)
{
	static struct pmctally_counts *record;
	struct item *item = owner->items, *next;

	record = record ?: allocate(sizeof(*record) + PMCTALLY_MAX_ITEMS * sizeof(*record->items));
	*record = (struct pmctally_counts){ .header = { PMCTALLY_RECORD_COUNTS, .tid = thread->tid,
							.time_ns = UINT64_MAX },
					    .pid = thread->pid,
					    .region = owner->region,
					    .domain = owner->domain };
	HASH_CLEAR(hh, owner->items);
	for (size_t count = 0; item; item = next) {
		if (item->counted.executions)
			record->items[count++] = item->counted;
		next = item->hh.next;
		free(item);
		if (count == PMCTALLY_MAX_ITEMS || (count && !next)) {
			ring_write(&record->header,
				   sizeof(*record) + count * sizeof(*record->items));
			count = 0;
		}
	}
}

void thread_flush(struct thread *thread)
{
	thread_settle_fault(thread, false);
	for (struct owner *owner; (owner = thread->owners); free(owner)) {
		thread->owners = owner->next;
		write_owner(thread, owner);
	}
}

void threads_flush(void)
{
	struct thread *thread = threads, *next;

	HASH_CLEAR(hh, threads);
	for (; thread; thread = next) {
		next = thread->hh.next;
		thread_flush(thread);
		free(thread);
	}
}
