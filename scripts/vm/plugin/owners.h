/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TALLY_OWNERS_H
#define TALLY_OWNERS_H

/* The counts that have not been written yet: by thread, then by domain and region, then by block. */

#include <uthash.h>

#include "ring.h"

struct item {
	struct pmctally_item counted; /* its block and length are the key */
	UT_hash_handle hh;
};

struct owner {
	uint64_t serial; /* never reused, unlike the owner's address; not 0 */
	uint64_t domain;
	uint32_t region;
	struct item *items;
	struct owner *next; /* of its thread */
};

/* A user block whose last instruction may have faulted. That counts only if it is not run again. */
struct faulted {
	struct owner *owner; /* NULL for none */
	uint32_t block;
	uint32_t length;
	uint32_t fingerprint; /* of that instruction */
};

struct thread {
	uint32_t tid;
	uint32_t pid;
	uint32_t region;
	struct faulted faulted;
	struct owner *owners;
	UT_hash_handle hh;
};

/* Zeroed memory; it does not fail. */
void *allocate(size_t size);

/* Each adds what it does not find. */
struct thread *thread_find(uint32_t tid);
struct owner *thread_owner(struct thread *thread, uint64_t domain);
uint64_t *owner_executions(struct owner *owner, uint32_t block, uint32_t length);

/* Count the block that faulted, if there is one. */
void thread_settle_fault(struct thread *thread, bool is_retried);

/* Write the thread's counts to the ring, and free its owners. */
void thread_flush(struct thread *thread);

/* The same for all, and free the threads. */
void threads_flush(void);

#endif
