// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/locks.h"

void locks_fini(struct locks *locks)
{
	vec_for_each(lock, &locks->all) {
		for (int side = 0; side < LOCK_SIDE_COUNT; side++)
			vec_fini(&lock->users[side]);
		vec_fini(&lock->turns);
	}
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
	key = hash_mix(chain_key(locks, user.stack) + side,
		       pair_key(lock - locks->all.items, user.comm));
	place = map_get(&locks->user_ids, key);
	if (!place) {
		vec_push(&lock->users[side], user);
		map_set(&locks->user_ids, key, place = lock->users[side].count);
	}
	return place - 1;
}

/*
 * A queue of waiters is woken one by another, so whoever ends a wait may have held the lock for
 * almost none of it. Each part of the wait goes to the releaser that came next.
 */
static void blame_releasers(struct lock *lock, uint32_t last, const struct lock_wait *wait)
{
	struct lock_user *releasers = lock->users[LOCK_RELEASER].items;
	uint64_t end_ns = wait->start_ns + wait->length_ns;

	while (lock->turns.count && (vec_last(&lock->turns)->releaser == last ||
				     vec_last(&lock->turns)->until_ns > wait->waker.time_ns))
		lock->turns.count--;
	vec_push(&lock->turns, ((struct lock_turn){ wait->waker.time_ns, last }));
	releasers[last].sum.waits++;
	for (size_t i = lock->turns.count; end_ns > wait->start_ns; i--) {
		uint64_t from_ns = i > 1 ? lock->turns.items[i - 2].until_ns : 0;

		from_ns = MIN(MAX(from_ns, wait->start_ns), end_ns);
		add_time(&releasers[lock->turns.items[i - 1].releaser].sum, end_ns - from_ns);
		end_ns = from_ns;
	}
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
	add_wait(&lock->sum, wait->length_ns);
	place = find_user(locks, lock, LOCK_WAITER,
			  (struct lock_user){ thread->comm, .stack = wait->owner.stack });
	add_wait(&lock->users[LOCK_WAITER].items[place].sum, wait->length_ns);
	if (!wait->waker.time_ns)
		return;
	place = find_user(
		locks, lock, LOCK_RELEASER,
		(struct lock_user){ wait->waker.interrupt ?: threads[wait->waker.thread].comm,
				    .stack = wait->waker.stack });
	blame_releasers(lock, place, wait);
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
