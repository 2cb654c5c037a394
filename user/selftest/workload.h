/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef SELFTEST_WORKLOAD_H
#define SELFTEST_WORKLOAD_H

/*
 * selftest/ shows whether this machine measures correctly. This is the work that it records, with
 * the known answers; each part marks a region of its own. verdicts.h judges the recording.
 */

#include "util/error.h"

/* Threads that run a known number of instructions, between yields and moves to other CPUs. */
#define REGION_BURSTS "bursts"
#define BURST_THREADS 4UL
#define BURST_ENTRIES 10UL /* how often each thread enters the region */
#define BURSTS_PER_ENTRY 5UL
#define BURST_INSTRUCTIONS 200000UL

#define REGION_FAULTS "faults"
#define FAULTED_PAGES 1000UL

/* Three identical loops that run for unequal shares of a second, under a deep recursion. */
#define REGION_SPLIT "split"
#define LOOP_COUNT 3
#define RECURSION_DEPTH 200

/* System calls from two depths in turn. The deeper one's frames are wiped before the next call. */
#define REGION_ENTRIES "entries"

/* A fixed amount of work, to be recorded with the shortest periods. */
#define REGION_FLOOD "flood"

unsigned int workload_loop_percent(int loop);

/* The loop at @offset in this program's file, or -1. It needs no symbols, which may be stripped. */
int workload_loop_at(uint64_t offset);

bool workload_is_system_call(uint64_t offset);

/* The bursts, the faults and the split. */
int workload_run(struct error *err);

/* The flood, and then the entries. */
void workload_run_flood(void);

/* The CPU time of the flood's work, when nothing records it. */
uint64_t workload_time_flood(void);

#endif
