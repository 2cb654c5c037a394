/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BENCH_BIG_MACHINE_H
#define BENCH_BIG_MACHINE_H

/*
 * Plays the kernel's part on a machine of many CPUs, each of which takes a sample of some program every
 * millisecond. Each CPU runs a process of its own, which goes through that program's samples from a place
 * of its own.
 *
 * With a lifetime, each process is then replaced by a new one, and every so many of those find their C
 * library under a new path. All their stacks are then new to the collector, and some of their frames.
 */

#include "live/module/ring_set.h"
#include "program.h"

#define BIG_BUFFER_BYTES (1U << 20) /* the default on such a machine */

struct big_machine {
	/* Set these, and leave the rest zero. */
	vec_of(struct program) programs;
	uint32_t cpu_count;
	uint64_t lifetime_ms; /* or 0 */

	struct ring_set rings;
	struct packets mappings; /* since they were last taken */

	/* Private. */
	id_vec running; /* each CPU's process, numbered from 0 */
	uint32_t processes;
};

void big_machine_start(struct big_machine *machine);
void big_machine_run(struct big_machine *machine, uint64_t from_ms, uint64_t to_ms);
void big_machine_stop(struct big_machine *machine, uint64_t time_ms);

#endif
