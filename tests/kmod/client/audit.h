/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Checks a session's streams against every promise of pmcsample.h, and sums each CPU's windows into
 * a ledger. A field or padding byte without a meaning must be zero, which shows up any that the
 * module left unwritten.
 */
#ifndef KMTEST_AUDIT_H
#define KMTEST_AUDIT_H

#include "client.h"

#define PART_LOST 3 /* the parts before it are the roles */
#define NR_PARTS 4
#define MAX_LABELS 2048

/* What kmload keeps in its outermost frame. */
#define STACK_MARKER 0x6b72616d6b617473ULL

/* A sum of the last counter, or a number of records, under a name. */
struct labels {
	unsigned int count;
	struct label {
		char name[PMCSAMPLE_PATH_BYTES];
		uint64_t id;
		uint64_t value;
	} each[MAX_LABELS];
};

struct cpu_audit {
	uint64_t position;
	uint64_t time_ns;
	uint64_t watermark_ns;
	uint64_t values[PMCSAMPLE_MAX_COUNTERS];
	uint64_t parts[PMCSAMPLE_MAX_COUNTERS][NR_PARTS];
	uint64_t samples, switches, lost_records, shed_stacks;
	uint64_t samples_since_online;
	uint64_t stack_bytes_due;
	uint64_t context;
	uint32_t pid, tid;
	uint8_t role;
	bool started, stopped, offline, after_loss, marker_seen;
	struct label *domain;
	struct pmcsample_health health;
};

struct audit {
	const struct client *client;
	unsigned int nr_counters;
	struct cpu_audit cpus[MAX_CPUS];
	uint64_t types[PMCSAMPLE_RECORD_CHAIN + 1];
	uint64_t reasons[PMCSAMPLE_REASON_CHANGE + 1];
	uint64_t leaves[PMCSAMPLE_LEAVE_DEAD + 1];
	uint64_t stack_ends[PMCSAMPLE_STACK_SHED + 1];
	uint64_t marked_stacks, kernel_samples, deepest_kernel_chain, foreign_readings;
	struct labels domains; /* the targets' share of each */
	struct labels regions; /* entries */
	struct labels irqs; /* a mask of the CPUs that have named each */
	size_t highest_tid_index;
	uint8_t named[2 << 22], stated[2 << 22]; /* by tid */
};

/* Release it with free(). */
struct audit *audit_new(const struct client *client, unsigned int nr_counters);
void audit_drain(struct audit *audit);

/* After STOP: drain, and require that each CPU's ledger adds up to the module's own totals. */
void audit_finish(struct audit *audit);
void audit_print_json(const struct audit *audit);

#endif
