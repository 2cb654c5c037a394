/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_POOL_H
#define UTIL_POOL_H

/* Threads that each take a share of one job at a time, while their owner waits. */

#include "util/error.h"

struct pool;

/* They inherit the caller's priority, CPUs and blocked signals. NULL with @err set. */
struct pool *pool_new(size_t size, struct error *err);
void pool_free(struct pool *pool); /* takes NULL */

/*
 * Call @job on each thread, with that thread's number. They see all that the caller wrote before, and
 * the caller sees all that they wrote once this returns.
 */
void pool_run(struct pool *pool, void (*job)(void *argument, size_t member), void *argument);

#endif
