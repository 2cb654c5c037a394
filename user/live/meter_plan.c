// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/meter_plan.h"

#include "live/meter_reader.h"
#include "pmu/meter_spec.h"
#include "util/alloc.h"
#include "util/scope.h"

int meter_plan_split(struct capture_plan *plan, struct error *err)
{
	size_t kept = 0;

	vec_for_each(spec, &plan->counters) {
		if (!spec->meter) {
			plan->counters.items[kept++] = *spec;
		} else if (vec_any(known, &plan->meters, !strcmp(known->name, spec->name))) {
			free(spec->name);
			free(spec->meter);
		} else {
			vec_push(&plan->meters, *spec);
		}
	}
	plan->counters.count = kept;
	if (kept || !plan->meters.count || !plan->options->counts_only)
		return 0;
	plan->note = alloc_string("a run needs one event of its threads");
	return counters_parse(&plan->pmus, "cpu-clock", &plan->counters, err);
}

static int try_together(const struct capture_plan *plan, uint64_t chosen, struct error *err)
{
	scoped(meter_reader_close) struct meter_reader reader = { 0 };

	return meter_reader_open(&reader, plan, chosen, err);
}

/* Put the meter with this @bit into the first pass that has room, or a new one. */
static int place_meter(struct capture_plan *plan, uint64_t bit, struct error *err)
{
	vec_for_each(pass, &plan->meter_passes) {
		int status = try_together(plan, *pass | bit, err);

		if (!status)
			*pass |= bit;
		if (status != -ENOSPC)
			return status;
	}
	vec_push(&plan->meter_passes, bit);
	return try_together(plan, bit, err);
}

int meter_plan_settle(struct capture_plan *plan, struct error *err)
{
	struct catalog *catalog = plan->catalog;
	uint64_t all;
	int status;

	vec_for_each(spec, &plan->meters) {
		if (strlen(spec->name) >= RAW_NAME_SIZE || !strcmp(spec->name, "wall") ||
		    catalog_find_counter(catalog, spec->name) >= 0)
			return fail(
				err, EINVAL,
				"the name '%.40s' is taken or too long: choose another with name=NAME",
				spec->name);
		if (meters_add(&catalog->meters, spec->name, spec->meter->unit, spec->meter->scale,
			       err) < 0)
			return error_result(err);
	}
	all = (1ULL << plan->meters.count) - 1;
	status = try_together(plan, all, err);
	if (status != -ENOSPC || !plan->options->passes) {
		vec_push(&plan->meter_passes, all);
		return status;
	}
	for (size_t i = 0; i < plan->meters.count; i++) {
		if (place_meter(plan, 1ULL << i, err) < 0)
			return error_result(err);
	}
	return 0;
}

void meter_plan_add_passes(struct capture_plan *plan)
{
	for (size_t i = 0; plan->passes.count < plan->meter_passes.count; i++) {
		uint64_t counters = plan->passes.items[i];

		vec_push(&plan->passes, counters);
	}
}

uint64_t meter_plan_of_run(const struct capture_plan *plan, uint64_t made)
{
	return plan->meter_passes.items[made % plan->passes.count % plan->meter_passes.count];
}
