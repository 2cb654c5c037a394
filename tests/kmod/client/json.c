// SPDX-License-Identifier: GPL-2.0-or-later
/* What an audit found, for the tests to read. */
#include <inttypes.h>
#include <stdio.h>

#include "audit.h"

#define PRINT_FIELD(object, field) printf("\"" #field "\": %" PRIu64 ", ", (uint64_t)(object).field)

static const char *const types[] = {
	"none",	 "pad",	 "cpu",	    "current", "switch",  "sample",  "block", "stack",
	"mark",	 "exec", "domain",  "cgroup",  "wakeup",  "thread",  "fork",  "rename",
	"exit",	 "loss", "health",  "unload",  "strobe",  "context", "irq",   "overhead",
	"waker", "wait", "contend", "acquire", "sleeper", "total",   "chain"
};
static const char *const reasons[] = { "start",	  "stop",   "pause", "resume", "request",
				       "offline", "online", "loss",  "change" };
static const char *const leaves[] = { "preempted", "blocked", "dead" };
static const char *const stack_ends[] = { "none", "top", "absent", "limit", "shed" };
static const char *const parts[] = { "other", "target", "idle", "lost" };

static void print_counts(const char *const *names, const uint64_t *counts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		printf("%s\"%s\": %" PRIu64, i ? ", " : "{", names[i], counts[i]);
	putchar('}');
}

#define PRINT_COUNTS(audit, field)                                                                 \
	(printf("\"" #field "\": "), print_counts(field, (audit)->field, ARRAY_SIZE(field)),       \
	 puts(","))

/* The tests choose the names, and use none that needs escaping. */
static void print_labels(const char *key, const struct labels *labels)
{
	printf("\"%s\": {", key);
	for (unsigned int i = 0; i < labels->count; i++)
		printf("%s\"%s\": %" PRIu64, i ? ", " : "", labels->each[i].name,
		       labels->each[i].value);
	puts("},");
}

static void print_status(struct pmcsample_status status)
{
	PRINT_FIELD(status, nr_measured);
	PRINT_FIELD(status, samples);
	PRINT_FIELD(status, switches);
	PRINT_FIELD(status, lost_records);
	PRINT_FIELD(status, shed_stacks);
	PRINT_FIELD(status, skipped_samples);
	PRINT_FIELD(status, stretched_periods);
	PRINT_FIELD(status, throttles);
	PRINT_FIELD(status, dropped_marks);
	PRINT_FIELD(status.health, invalid);
	PRINT_FIELD(status.health, throttled);
	PRINT_FIELD(status.health, absent);
	PRINT_FIELD(status.health, host_only);
	printf("\"elapsed_ns\": %" PRIu64 ",\n", (uint64_t)(status.stop_ns - status.start_ns));
}

static void print_ledger(const struct audit *audit)
{
	for (unsigned int i = 0; i < audit->nr_counters; i++) {
		uint64_t sums[NR_PARTS] = { 0 };

		for (unsigned int cpu = 0; cpu < MAX_CPUS; cpu++)
			for (unsigned int part = 0; part < NR_PARTS; part++)
				sums[part] += audit->cpus[cpu].parts[i][part];
		printf("%s", i ? ", " : "\"ledger\": [");
		print_counts(parts, sums, NR_PARTS);
	}
	puts("],");
}

void audit_print_json(const struct audit *audit)
{
	putchar('{');
	print_status(client_status(audit->client, PMCSAMPLE_ALL_CPUS));
	print_ledger(audit);
	PRINT_COUNTS(audit, types);
	PRINT_COUNTS(audit, reasons);
	PRINT_COUNTS(audit, leaves);
	PRINT_COUNTS(audit, stack_ends);
	PRINT_FIELD(*audit, marked_stacks);
	PRINT_FIELD(*audit, kernel_samples);
	PRINT_FIELD(*audit, deepest_kernel_chain);
	PRINT_FIELD(*audit, foreign_readings);
	print_labels("domains", &audit->domains);
	print_labels("regions", &audit->regions);
	for (unsigned int cpu = 0; cpu < audit->client->info.nr_cpus; cpu++)
		printf("%s%" PRIu64, cpu ? ", " : "\"samples_since_online\": [",
		       audit->cpus[cpu].samples_since_online);
	puts("]}");
}
