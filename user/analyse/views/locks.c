// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/locks.h"

#include "util/sorted.h"

static void lock_fini(struct lock *lock)
{
	for (int side = 0; side < LOCK_SIDE_COUNT; side++)
		vec_fini(&lock->users[side]);
	vec_fini(&lock->releases);
	vec_fini(&lock->spans);
}

void locks_fini(struct locks *locks)
{
	vec_for_each(lock, &locks->all)
		lock_fini(lock);
	vec_fini(&locks->all);
	map_fini(&locks->lock_ids);
	map_fini(&locks->user_ids);
	vec_fini(&locks->chain_keys);
}

static void add_time(struct wait_sum *sum, uint64_t length_ns)
{
	sum->total_ns += length_ns;
	sum->longest_ns = MAX(sum->longest_ns, length_ns);
}

static void add_wait(struct wait_sum *sum, uint64_t length_ns)
{
	sum->waits++;
	add_time(sum, length_ns);
}

/* Equal for stacks of the same functions, whatever their addresses. */
static uint64_t chain_key(struct locks *locks, uint32_t stack)
{
	const struct code *code = &locks->functions->catalog->code;
	uint64_t *key = vec_slot(&locks->chain_keys, stack);

	for (uint32_t at = *key ? 0 : stack; at; at = code->stacks.items[at].parent)
		*key = hash_mix(*key, functions_of_frame(locks->functions, code_leaf(code, at)));
	return *key;
}

/* Returns its index. */
static uint32_t find_user(struct locks *locks, struct lock *lock, enum lock_side side,
			  struct lock_user user)
{
	uint64_t key;
	uint32_t place;

	/* The kernel's locks are taken in the kernel, so there its frames are the ones to show. */
	if (lock->pid != PID_UNKNOWN)
		user.stack = asking_stack(locks->functions, user.stack);
	key = hash_mix(hash_mix(chain_key(locks, user.stack), side),
		       pair_key(lock - locks->all.items, user.comm));
	place = map_get(&locks->user_ids, key);
	if (!place) {
		vec_push(&lock->users[side], user);
		map_set(&locks->user_ids, key, place = lock->users[side].count);
	}
	return place - 1;
}

void locks_add(void *argument, const struct lock_wait *wait)
{
	struct locks *locks = argument;
	const struct thread *threads = locks->functions->catalog->threads.items;
	const struct thread *thread = &threads[wait->owner.thread];
	bool in_kernel = wait->lock >> 63;
	struct lock found = { wait->lock, wait->lock_name, in_kernel ? PID_UNKNOWN : thread->pid,
			      .comm = in_kernel ? 0 : threads[thread->leader].comm };
	uint64_t key = hash_mix(
		hash_mix(0, pair_key(found.pid, in_kernel ? 0 : threads[thread->leader].program)),
		wait->lock);
	uint32_t place = map_number(&locks->lock_ids, key);
	struct lock *lock;

	if (place > locks->all.count)
		vec_push(&locks->all, found);
	lock = &locks->all.items[place - 1];
	/* An interrupt ends a wait that timed out, and releases nothing. */
	if (wait->waker.thread) {
		place = find_user(locks, lock, LOCK_RELEASER,
				  (struct lock_user){ threads[wait->waker.thread].comm,
						      .stack = wait->waker.stack });
		lock->users[LOCK_RELEASER].items[place].sum.waits += !!wait->length_ns;
		vec_push(&lock->releases, (struct lock_release){ wait->waker.time_ns, place });
	}
	if (!wait->length_ns)
		return;
	add_wait(&lock->sum, wait->length_ns);
	place = find_user(locks, lock, LOCK_WAITER,
			  (struct lock_user){ thread->comm, .stack = wait->owner.stack });
	add_wait(&lock->users[LOCK_WAITER].items[place].sum, wait->length_ns);
	if (wait->waker.time_ns)
		vec_push(&lock->spans,
			 (struct lock_span){ wait->start_ns, wait->start_ns + wait->length_ns,
					     wait->waker.thread ? wait->waker.time_ns :
								  TIME_UNKNOWN });
}

static int compare_releases(const void *left, const void *right)
{
	const struct lock_release *a = left, *b = right;

	return ORDER(a->time_ns, b->time_ns) ?: ORDER(a->releaser, b->releaser);
}

/* Of successive releases by one releaser, only the last tells anything. */
static void merge_releases(struct lock *lock)
{
	size_t kept = 0;

	vec_sort(&lock->releases, compare_releases);
	vec_for_each(release, &lock->releases) {
		kept -= kept && lock->releases.items[kept - 1].releaser == release->releaser;
		lock->releases.items[kept++] = *release;
	}
	lock->releases.count = kept;
}

/*
 * A queue of waiters is woken one by another, so whoever ends a wait may have held the lock for
 * almost none of it. Each part of the wait goes to the releaser that came next.
 */
static void blame_span(struct lock *lock, struct lock_span span)
{
	uint64_t from_ns = MIN(span.start_ns, span.woken_ns);
	size_t at = from_ns ? count_starting_by(lock->releases.items, lock->releases.count,
						sizeof(struct lock_release), from_ns - 1) :
			      0;

	for (; at < lock->releases.count && span.start_ns < span.end_ns; at++) {
		const struct lock_release *next = &lock->releases.items[at];
		uint64_t until_ns = next->time_ns >= span.woken_ns ?
					    span.end_ns :
					    MIN(next->time_ns, span.end_ns);

		add_time(&lock->users[LOCK_RELEASER].items[next->releaser].sum,
			 until_ns - span.start_ns);
		span.start_ns = until_ns;
	}
}

static void blame_releasers(struct lock *lock)
{
	__typeof__(lock->users[0]) *releasers = &lock->users[LOCK_RELEASER];
	size_t kept = 0;

	merge_releases(lock);
	vec_for_each(span, &lock->spans)
		blame_span(lock, *span);
	vec_for_each(user, releasers) {
		if (user->sum.total_ns || user->sum.waits)
			releasers->items[kept++] = *user;
	}
	releasers->count = kept;
}

static int compare_sums(const struct wait_sum *a, const struct wait_sum *b, enum lock_order order)
{
	int first = order == LOCKS_BY_WAITS   ? ORDER(b->waits, a->waits) :
		    order == LOCKS_BY_LONGEST ? ORDER(b->longest_ns, a->longest_ns) :
						0;

	return first ?: ORDER(b->total_ns, a->total_ns);
}

static int compare_locks(const void *left, const void *right, void *order)
{
	const struct lock *a = left, *b = right;

	return compare_sums(&a->sum, &b->sum, *(enum lock_order *)order) ?:
		       ORDER(a->address, b->address);
}

static int compare_users(const void *left, const void *right, void *order)
{
	const struct lock_user *a = left, *b = right;

	return compare_sums(&a->sum, &b->sum, *(enum lock_order *)order) ?:
									   ORDER(a->stack, b->stack);
}

void locks_sort(struct locks *locks, enum lock_order order)
{
	size_t kept = 0;

	vec_for_each(lock, &locks->all) {
		blame_releasers(lock);
		if (lock->sum.waits)
			locks->all.items[kept++] = *lock;
		else
			lock_fini(lock);
	}
	locks->all.count = kept;
	if (locks->all.count)
		qsort_r(locks->all.items, locks->all.count, sizeof(struct lock), compare_locks,
			&order);
	vec_for_each(lock, &locks->all) {
		for (int side = 0; side < LOCK_SIDE_COUNT; side++) {
			if (lock->users[side].count)
				qsort_r(lock->users[side].items, lock->users[side].count,
					sizeof(struct lock_user), compare_users, &order);
		}
	}
}
