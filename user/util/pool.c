// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/pool.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/alloc.h"

struct pool_thread {
	struct pool *pool;
	pthread_t thread;
	sem_t start;
};

struct pool {
	void (*job)(void *argument, size_t member); /* NULL to end */
	void *argument;
	sem_t done;
	size_t size;
	struct pool_thread members[];
};

static void *serve(void *argument)
{
	struct pool_thread *member = argument;
	struct pool *pool = member->pool;

	while (TEMP_FAILURE_RETRY(sem_wait(&member->start)), pool->job) {
		pool->job(pool->argument, member - pool->members);
		sem_post(&pool->done);
	}
	return NULL;
}

void pool_run(struct pool *pool, void (*job)(void *argument, size_t member), void *argument)
{
	pool->job = job;
	pool->argument = argument;
	for (size_t i = 0; i < pool->size; i++)
		sem_post(&pool->members[i].start);
	for (size_t i = 0; i < pool->size; i++)
		TEMP_FAILURE_RETRY(sem_wait(&pool->done));
}

void pool_free(struct pool *pool)
{
	if (!pool)
		return;
	pool->job = NULL;
	for (struct pool_thread *member = pool->members; member < pool->members + pool->size;
	     member++) {
		sem_post(&member->start);
		pthread_join(member->thread, NULL);
		sem_destroy(&member->start);
	}
	sem_destroy(&pool->done);
	free(pool);
}

struct pool *pool_new(size_t size, struct error *err)
{
	struct pool *pool = alloc_zeroed(1, sizeof(*pool) + size * sizeof(*pool->members));

	sem_init(&pool->done, 0, 0);
	for (; pool->size < size; pool->size++) {
		struct pool_thread *member = &pool->members[pool->size];

		member->pool = pool;
		sem_init(&member->start, 0, 0);
		errno = pthread_create(&member->thread, NULL, serve, member);
		if (errno) {
			error_set(err, errno, "cannot start %zu threads (%m): lower --workers",
				  size);
			pool_free(pool);
			return NULL;
		}
	}
	return pool;
}
