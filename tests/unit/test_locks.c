// SPDX-License-Identifier: GPL-2.0-or-later
/* Who is listed under a lock. */
#include "analyse/views/locks.h"
#include "unit.h"

#define THREADS 4

/* With no stack, only small numbers tell the users apart: their side, and the ids of their names. */
static void users_without_stacks_stay_apart(void)
{
	struct functions functions;
	struct locks locks = { .functions = &functions };
	struct catalog catalog;

	catalog_init(&catalog);
	functions_init(&functions, &catalog, NULL);
	for (uint32_t id = 1; id <= THREADS; id++)
		vec_push(&catalog.threads, (struct thread){ .pid = 7, .leader = 1, .comm = id });
	/* Each thread waits once, for as many nanoseconds as its number, and the next one wakes it. */
	for (uint32_t id = 1; id <= THREADS; id++) {
		struct lock_wait wait = { .lock = 0x1000, .start_ns = 100UL * id, .length_ns = id };

		wait.owner.thread = id;
		wait.waker.thread = id % THREADS + 1;
		wait.waker.time_ns = wait.start_ns + wait.length_ns;
		locks_add(&locks, &wait);
	}
	ASSERT_U64(locks.all.count, 1);
	for (int side = 0; side < LOCK_SIDE_COUNT; side++) {
		ASSERT_U64(locks.all.items->users[side].count, THREADS);
		vec_for_each(user, &locks.all.items->users[side])
			ASSERT_U64(user->sum.waits, 1);
	}
	vec_for_each(user, &locks.all.items->users[LOCK_WAITER])
		ASSERT_U64(user->sum.total_ns, user->comm);
	locks_fini(&locks);
	functions_fini(&functions);
	catalog_fini(&catalog);
}

UNIT_MAIN(TEST(users_without_stacks_stay_apart))
