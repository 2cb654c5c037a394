// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/meter_spec.h"

#include <fnmatch.h>
#include <stdio.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"

#define UNCORE_PREFIX "uncore_"
#define SHORTEST_ADDRESS 3 /* so that the "cf" of cpum_cf is no box's number */

/* The length of a PMU's name without its box's number, or its address in hexadecimal. */
static size_t kind_length(const char *name)
{
	const char *bar = strrchr(name, '_');
	size_t length = strlen(name);

	if (bar && strlen(bar + 1) >= SHORTEST_ADDRESS &&
	    !bar[1 + strspn(bar + 1, "0123456789abcdef")])
		return bar - name;
	while (length && strchr("0123456789", name[length - 1]))
		length--;
	return length - (length && name[length] && name[length - 1] == '_');
}

static bool is_same_kind(const struct pmu *a, const struct pmu *b)
{
	return kind_length(a->name) == kind_length(b->name) &&
	       !strncmp(a->name, b->name, kind_length(a->name));
}

static bool name_covers(const char *typed, const char *name)
{
	return !fnmatch(typed, name, 0) ||
	       (strlen(typed) == kind_length(name) && !strncmp(typed, name, strlen(typed)));
}

static bool is_covered(const struct pmu *pmu, const char *name, const char *terms)
{
	/* Arm's SPE has a cpumask too, but it traces, and counts nothing. */
	if (pmu->kind != PMU_SHARED || name_covers("arm_spe", pmu->name))
		return false;
	if (!terms[0])
		return pmu_has_event(pmu, name);
	return name_covers(name, pmu->name) ||
	       (!strncmp(pmu->name, UNCORE_PREFIX, strlen(UNCORE_PREFIX)) &&
		name_covers(name, pmu->name + strlen(UNCORE_PREFIX)));
}

/* The scale and unit of the named event among @terms. Raw terms have neither. */
static int read_unit(const struct pmu *pmu, const char *terms, struct meter_spec *out,
		     struct error *err)
{
	auto_free char *copy = alloc_string(terms);
	char *rest = copy, *event;
	auto_free char *scale = NULL;
	auto_free char *unit = NULL;
	auto_free char *snapshot = NULL;

	*out = (struct meter_spec){ .scale = 1 };
	while ((event = strsep(&rest, ",")) && !pmu_has_event(pmu, event))
		;
	if (!event)
		return 0;
	scale = file_read_text("%s/events/%s.scale", pmu->folder, event);
	unit = file_read_text("%s/events/%s.unit", pmu->folder, event);
	snapshot = file_read_text("%s/events/%s.snapshot", pmu->folder, event);
	if (snapshot && strcmp(snapshot, "0") != 0)
		return fail(err, EOPNOTSUPP, "it is a level, not a count: use 'perf stat -a'");
	if (scale && !parse_real(scale, &out->scale))
		return fail(err, EINVAL, "%s/events/%s.scale is no number", pmu->folder, event);
	snprintf(out->unit, sizeof(out->unit), "%s", unit ?: "");
	return 0;
}

/* Returns 0 also if @pmu lacks the event, and then leaves the reason in @err. */
static int add_box(struct meter_spec *meter, const struct pmu *pmu, const char *terms, bool is_bare,
		   struct error *err)
{
	struct meter_box box = { .pmu = pmu };
	const struct pmu *first = meter->box_count ? meter->boxes[0].pmu : NULL;
	int status = pmu_encode(pmu, terms, &box.event, err);
	struct meter_spec own;

	if (status == -ENOENT)
		return 0;
	if (status < 0 || read_unit(pmu, terms, &own, err) < 0)
		return error_result(err);
	if (!first)
		*meter = own;
	else if ((is_bare && !is_same_kind(first, pmu)) || own.scale != meter->scale ||
		 strcmp(own.unit, meter->unit) != 0)
		return fail(err, EINVAL,
			    "%s and %s both have it, and cannot be summed: name one, as in %s/%s/",
			    first->name, pmu->name, pmu->name, terms);
	meter->boxes[meter->box_count++] = box;
	return 0;
}

int meter_resolve(const struct pmus *pmus, const char *name, const char *terms,
		  struct counter_spec *spec, struct error *err)
{
	auto_free struct meter_spec *meter = NULL;

	if (!vec_any(pmu, &pmus->all, is_covered(pmu, name, terms)))
		return 0;
	meter = alloc_zeroed(1, sizeof(*meter) + pmus->all.count * sizeof(*meter->boxes));
	vec_for_each(pmu, &pmus->all) {
		if (is_covered(pmu, name, terms) &&
		    add_box(meter, pmu, terms[0] ? terms : name, !terms[0], err) < 0)
			return fail_within(err, "event '%s'", spec->name);
	}
	if (!meter->box_count)
		return fail_within(err, "event '%s'", spec->name);
	if (spec->period || spec->flags)
		return fail(
			err, EINVAL,
			"event '%s' counts for the whole machine, in every mode, and takes no samples: leave out its %s",
			spec->name, spec->period ? "period" : "modifiers");
	for (size_t type = 0; type < MAX_CORE_TYPES; type++)
		spec->events[type] = ENCODING_ABSENT;
	spec->meter = take_pointer(&meter);
	return 1;
}
