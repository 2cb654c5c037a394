// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/ledger/contention.h"

void contentions_fini(struct contentions *contentions)
{
	vec_fini(&contentions->all);
	map_fini(&contentions->by_thread);
}

static struct contender *contender_of(const struct contentions *contentions, uint32_t thread)
{
	uint32_t place = map_get(&contentions->by_thread, thread);

	return place ? &contentions->all.items[place - 1] : NULL;
}

/* Its index, or the count. */
static size_t find_lock(const struct contender *contender, uint64_t lock)
{
	size_t at = 0;

	while (at < contender->count && contender->waits[at].lock != lock)
		at++;
	return at;
}

void contentions_begin(struct contentions *contentions, const struct lock_wait *wait)
{
	struct contender *contender = contender_of(contentions, wait->owner.thread);

	if (!contender) {
		contender = vec_add(&contentions->all);
		map_set(&contentions->by_thread, wait->owner.thread, contentions->all.count);
	}
	if (find_lock(contender, wait->lock) == contender->count &&
	    contender->count < MAX_NESTED_LOCKS)
		contender->waits[contender->count++] = *wait;
}

struct lock_wait *contentions_of(const struct contentions *contentions, uint32_t thread)
{
	struct contender *contender = contender_of(contentions, thread);

	return contender ? &contender->waits[contender->count - 1] : NULL;
}

bool contentions_end(struct contentions *contentions, uint32_t thread, uint64_t lock,
		     struct lock_wait *out)
{
	struct contender *contender = contender_of(contentions, thread);
	size_t at = contender ? find_lock(contender, lock) : 0;

	if (!contender || at == contender->count)
		return false;
	*out = contender->waits[at];
	contender->count = at;
	if (at)
		return true;
	*contender = *vec_last(&contentions->all);
	map_set(&contentions->by_thread, contender->waits[0].owner.thread,
		contender - contentions->all.items + 1);
	map_remove(&contentions->by_thread, thread);
	contentions->all.count--;
	return true;
}
