/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMU_METER_SPEC_H
#define PMU_METER_SPEC_H

/*
 * Uncore and energy events. Their PMUs come in boxes of one kind, such as uncore_imc_0 and
 * uncore_imc_1, and an event is the sum over every box that its name covers.
 */

#include "model/meters.h"
#include "pmu/counters.h"

struct meter_box {
	const struct pmu *pmu;
	struct event_encoding event;
};

/* One allocation. It borrows the PMUs. */
struct meter_spec {
	double scale;
	char unit[METER_UNIT_SIZE];
	size_t box_count;
	struct meter_box boxes[];
};

/*
 * Set @spec->meter from the @terms of the boxes that @name covers, or without terms from the event
 * @name. As in perf, a PMU's name may be a glob, and may lack "uncore_" and the box's number.
 * Returns 1, 0 if it is no such event, or a failure.
 */
int meter_resolve(const struct pmus *pmus, const char *name, const char *terms,
		  struct counter_spec *spec, struct error *err);

#endif
