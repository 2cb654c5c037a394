/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMU_ENCODING_H
#define PMU_ENCODING_H

/* What the kernel calls an event, and how the events and formats of a PMU in sysfs give it. */

#include "machine/pmus.h"
#include "util/error.h"

/* As in struct perf_event_attr. */
struct event_encoding {
	uint32_t type; /* or TYPE_ABSENT, for a type of core that lacks the event */
	uint64_t config;
	uint64_t config1;
	uint64_t config2;
};

#define TYPE_ABSENT UINT32_MAX
#define ENCODING_ABSENT ((struct event_encoding){ .type = TYPE_ABSENT })

static inline bool encodings_are_equal(const struct event_encoding *a,
				       const struct event_encoding *b)
{
	return a->type == b->type && a->config == b->config && a->config1 == b->config1 &&
	       a->config2 == b->config2;
}

/* In sysfs, in any case. */
bool pmu_has_event(const struct pmu *pmu, const char *name);

/*
 * Encode terms such as "event=0x3c,inv". One may name an event of sysfs or of the vendor's table,
 * whose fields the others then replace. -ENOENT for one that @pmu lacks.
 */
int pmu_encode(const struct pmu *pmu, const char *terms, struct event_encoding *event,
	       struct error *err);

/* Encode a core event of the vendors' tables for a processor whose sysfs is not at hand. */
int standard_encode(const char *terms, struct event_encoding *event, struct error *err);

struct perf_event_attr;

/*
 * perf_event_open(), with close-on-exec. As the module does, it leaves out guests if the driver
 * demands that, and then sets that bit in @attr.
 */
int event_open(struct perf_event_attr *attr, int tid, int cpu, int leader_fd);

#endif
