/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The tally: exact counts of instructions by address, in a guest of "pmc-vm --tally". A plugin of
 * the emulator counts them. The module signals to it whose they are, and the plugin writes records
 * into a ring that the collector drains. All three come from one source tree, so unlike
 * pmcsample.h this interface may change in any release.
 */
#ifndef PMCSAMPLE_TALLY_H
#define PMCSAMPLE_TALLY_H

#include "pmcsample.h"

/* ---- From the module to the plugin ---- */

/*
 * A plugin cannot read registers, but it sees the address of a load. So a signal is a load, by one
 * particular instruction, from an aligned table: the offset in the table is the message.
 */
#define PMCTALLY_TABLE_BYTES 512
#define PMCTALLY_X86_64_SIGNAL 0x3a, 0x80, 0x54, 0x43, 0x4d, 0x50 /* cmp DISPLACEMENT(%rax), %al */
#define PMCTALLY_X86_64_DISPLACEMENT 0x504d4354
#define PMCTALLY_ARM64_SIGNAL 0x3f, 0x51, 0x6a, 0x39 /* ldrb wzr, [x9, DISPLACEMENT] */
#define PMCTALLY_ARM64_DISPLACEMENT 0xa94

/* Offsets below 256 are the bytes of an argument, most significant first. These take it. */
enum pmctally_signal {
	PMCTALLY_OWN_START = 256, /* the bounds of the module's code */
	PMCTALLY_OWN_END, /* this also starts the session */
	PMCTALLY_BEGIN, /* the module starts to write records: nothing counts until END or STOP */
	PMCTALLY_THREAD, /* pid << 32 | tid: who runs from the next END on */
	PMCTALLY_TARGET, /* 1 if that is a target, else 0 */
	PMCTALLY_DOMAIN, /* its cgroup's id, or 0 for the idle task */
	PMCTALLY_REGION, /* the region of the thread that is running */
	PMCTALLY_FLUSH, /* a tid that changes name or dies: write what it has counted */
	PMCTALLY_END, /* the time of those records */
	PMCTALLY_STOP, /* the same, and the session is over */
	PMCTALLY_OVERFLOW, /* the interrupt that is being handled is a trigger's */
};

/* ---- From the plugin to the collector ---- */

/* The shared memory starts with a struct pmcsample_control. Its second half is the ring. */
#define PMCTALLY_RING_BYTES (128U << 20)

/* The ring is device memory, which can only be copied in aligned pieces. */
#define PMCTALLY_ALIGNMENT 16

#define PMCTALLY_MAX_ITEMS 4000

enum pmctally_type {
	PMCTALLY_RECORD_BLOCK = 64, /* pmctally_block */
	PMCTALLY_RECORD_COUNTS, /* pmctally_counts */
	PMCTALLY_RECORD_END, /* header only: all has been written. An overrun ring never gets it */
};

/* A run of instructions, as the emulator translated it. A session numbers them from 0. */
struct pmctally_block {
	struct pmcsample_header header;
	__u64 address;
	__u32 pid; /* whose address that is. Other processes may run the same code at another */
	__u32 length; /* in instructions */
	__u8 sizes[]; /* of each, in bytes */
};

struct pmctally_item {
	__u32 block;
	__u32 length; /* fewer than the block has, if one of its instructions faulted */
	__u64 executions;
};

/* What the header's thread has run, since its last such records. */
struct pmctally_counts {
	struct pmcsample_header header;
	__u32 pid;
	__u32 region;
	__u64 domain;
	struct pmctally_item items[]; /* to the end of the record */
};

#endif
