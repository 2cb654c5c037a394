// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/meters.h"

#include <math.h>
#include <stdio.h>

#include "util/alloc.h"

/* Any 64-bit count can then be scaled, squared and summed. */
#define MAX_SCALE 1e30

void meters_fini(meter_vec *meters)
{
	vec_for_each(meter, meters) {
		free(meter->name);
		vec_fini(&meter->totals);
	}
	vec_fini(meters);
}

static int find_exactly(const meter_vec *meters, const char *name)
{
	vec_for_each(meter, meters) {
		if (!strcmp(meter->name, name))
			return (int)(meter - meters->items);
	}
	return -1;
}

int meters_add(meter_vec *meters, const char *name, const char *unit, double scale,
	       struct error *err)
{
	int index = find_exactly(meters, name);

	if (!(scale >= 1 / MAX_SCALE && scale <= MAX_SCALE))
		return fail(err, EBADMSG, "event '%s' has an impossible scale", name);
	if (index < 0 && meters->count == MAX_METERS)
		return fail(err, E2BIG, "more than %d uncore and energy events, which is the limit",
			    MAX_METERS);
	if (index < 0) {
		index = (int)meters->count;
		vec_push(meters, (struct meter){ .name = alloc_string(name) });
	}
	snprintf(meters->items[index].unit, METER_UNIT_SIZE, "%s", unit);
	meters->items[index].scale = scale;
	return index;
}

int meters_find(const meter_vec *meters, const char *typed)
{
	int found = find_exactly(meters, typed), matches = 0;
	size_t length = strlen(typed);

	if (found >= 0)
		return found;
	vec_for_each(meter, meters) {
		const char *slash = strchr(meter->name, '/');

		if (slash && !strncmp(slash + 1, typed, length) &&
		    !strcmp(slash + 1 + length, "/")) {
			found = (int)(meter - meters->items);
			matches++;
		}
	}
	return matches == 1 ? found : -1;
}

void meters_take(meter_vec *meters, size_t run, struct event *event)
{
	struct meter_reading *reading = &event->meter;
	struct meter *meter = &meters->items[reading->index];
	struct meter_total *total = vec_slot(&meter->totals, run);
	struct meter_total now = { true, reading->flags & METER_FINAL, event->time_ns,
				   reading->measured_ns, (double)reading->count * meter->scale };

	meter->invalid |= reading->flags & METER_STOPPED;
	reading->since_ns = total->is_read ? MIN(total->time_ns, now.time_ns) : now.time_ns;
	reading->per_second = NAN;
	if (now.measured_ns > total->measured_ns && now.value >= total->value &&
	    !(reading->flags & METER_STOPPED))
		reading->per_second = (now.value - total->value) * NS_PER_SECOND /
				      (double)(now.measured_ns - total->measured_ns);
	*total = now;
}

double meter_so_far(const struct meter *meter, size_t run)
{
	if (meter->invalid || run >= meter->totals.count || !meter->totals.items[run].is_read)
		return NAN;
	return meter->totals.items[run].value;
}

double meter_value(const struct meter *meter, size_t run)
{
	if (run < meter->totals.count && meter->totals.items[run].is_final)
		return meter_so_far(meter, run);
	return NAN;
}
