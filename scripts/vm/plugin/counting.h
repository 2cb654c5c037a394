/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TALLY_COUNTING_H
#define TALLY_COUNTING_H

/*
 * Follows the guest from block to block, and gives each block's instructions to their owner. It
 * leaves out what would differ between runs for no fault of the program: the profiler's own work,
 * and the first try of a user instruction that faults.
 */

#include "owners.h"

/* An address at which a kernel block starts. We learn its part by watching the guest. */
struct site {
	uint64_t address;
	bool is_entry; /* exceptions enter the kernel here */
	bool is_for_faults;
	UT_hash_handle hh;
};

struct block {
	uint32_t id;
	uint32_t length;
	struct site *site; /* NULL for user code */
	bool is_own; /* in the module */
	/* One less if the last instruction may cross a page: QEMU can list that but leave it out. */
	uint32_t sure_length;
	bool returns; /* from an exception */

	/* Where its count was for the last owner that ran all of it. */
	uint64_t owner_serial;
	uint64_t *executions;

	struct block *next; /* of all */
	uint32_t fingerprints[]; /* by instruction */
};

/* arm64 has a table of entries, so one of them gives away the rest. */
void counting_init(bool has_vector_table);

struct site *counting_site(uint64_t address);

/* @block starts, and the one before it ran @done instructions. */
void counting_enter(struct block *block, uint64_t done);

/* The blocks are about to be freed. */
void counting_forget_blocks(void);

/* From here on @thread runs, and its counts are @owner's; or nobody's, for NULL. */
void counting_resume(struct thread *thread, struct owner *owner);

/* Count nothing until counting_resume(). */
void counting_mute(void);

/* Owners are about to be freed. Call it while muted. */
void counting_forget_owners(void);

/* The interrupt that is being handled is the profiler's. */
void counting_disown_interrupt(void);

#endif
