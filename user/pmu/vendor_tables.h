/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMU_VENDOR_TABLES_H
#define PMU_VENDOR_TABLES_H

/*
 * The events and metrics that the processors' makers publish, as the kernel's source has them for
 * perf. A processor's are read when first wanted, and all texts stay valid until exit. Use these
 * from one thread.
 *
 * A failure has its remedy, and is -ENOENT if no table is installed, -ENODEV if the table lacks the
 * processor, and something else if the table is damaged or unreadable.
 */

#include "pmu/vendor_cpu.h"
#include "util/error.h"

/* In both, a text that is absent is "". */
struct vendor_metric {
	const char *name, *expression, *groups, *scale_unit, *description;
	const char *pmu; /* the entry's Unit */
};

struct vendor_event {
	const char *name; /* in lower case */
	const char *pmu; /* as perf names it, such as cpu_atom or uncore_imc; "" for every core */
	const char *terms; /* such as "event=0xd1,umask=0x1" */
	const char *scale_unit, *description, *details;
};

typedef vec_of(struct vendor_metric) vendor_metric_vec;
typedef vec_of(struct vendor_event) vendor_event_vec;

/* Add that processor's to @out, in order of name. */
int vendor_metrics(const char *cpu_id, vendor_metric_vec *out, struct error *err);
int vendor_core_events(const char *cpu_id, vendor_event_vec *out, struct error *err);
int vendor_uncore_events(const char *cpu_id, vendor_event_vec *out, struct error *err);

/*
 * Look @name up, in any case. Returns 1, or 0 if there is no such event, processor or table, and
 * fails only for a table that is damaged or unreadable.
 */
int vendor_find_core_event(const struct pmu *pmu, const char *name, struct vendor_event *out,
			   struct error *err);
int vendor_find_uncore_event(const char *cpu_id, const char *name, struct vendor_event *out,
			     struct error *err);

/* Fail as the calls above do, unless the table has the processor of that core PMU. */
int vendor_table_check(const struct pmu *pmu, struct error *err);

static inline bool vendor_event_is_for(const struct vendor_event *event, const struct pmu *pmu)
{
	return !event->pmu[0] || !strcmp(event->pmu, pmu->name);
}

/* Whether a failure means only that there is nothing to know about the processor. */
static inline bool vendor_table_is_absent(int result)
{
	return result == -ENOENT || result == -ENODEV;
}

#endif
