// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/attrs.h"

#include <time.h>
#include <inttypes.h>

#include "pmu/event_names.h"
#include "util/alloc.h"
#include "util/scope.h"

#define GENERIC_CONFIG_MASK 0xffffffffU /* above it, a hybrid machine has the PMU's type */

void perf_attrs_fini(struct perf_attrs *attrs)
{
	vec_fini(&attrs->list);
	map_fini(&attrs->by_id);
}

/* A big-endian compiler lays bit fields out from the top bit of each byte. */
static uint64_t read_flags(struct bytes *bytes)
{
	uint64_t flags = 0;

	for (unsigned int first = 0; first < 64; first += 8) {
		uint8_t byte = bytes_u8(bytes);

		for (unsigned int bit = 0; bit < 8; bit++) {
			uint64_t set = byte >> (bytes->big_endian ? 7 - bit : bit) & 1;

			flags |= set << (first + bit);
		}
	}
	return flags;
}

/* The fields that an older, shorter attribute lacks read as zero, which is what they mean. */
static struct perf_attr read_attr(struct bytes *bytes)
{
	struct perf_attr attr = { .counter = NO_COUNTER };

	attr.type = bytes_u32(bytes);
	bytes_u32(bytes); /* size */
	attr.config = bytes_u64(bytes);
	attr.period = bytes_u64(bytes);
	attr.sample_type = bytes_u64(bytes);
	attr.read_format = bytes_u64(bytes);
	attr.flags = read_flags(bytes);
	bytes_take(bytes, 24); /* wake-up, breakpoint type, config1, config2 */
	attr.branch_sample_type = bytes_u64(bytes);
	attr.user_registers = bytes_u64(bytes);
	bytes_u32(bytes); /* stack size */
	attr.clock_id = bytes_u32(bytes);
	attr.interrupt_registers = bytes_u64(bytes);
	return attr;
}

void perf_attrs_add_id(struct perf_attrs *attrs, uint64_t index, uint64_t id)
{
	if (index < attrs->list.count && attrs->by_id.count < MAX_EVENT_IDS)
		map_set(&attrs->by_id, id, index + 1);
}

int perf_attrs_add(struct perf_attrs *attrs, struct bytes attr, struct bytes ids, struct error *err)
{
	if (attrs->list.count == MAX_COUNTERS)
		return fail(err, E2BIG, "more than %d events, which is the limit", MAX_COUNTERS);
	attrs->listed_ids += bytes_left(&ids) / sizeof(uint64_t);
	if (attrs->listed_ids > MAX_EVENT_IDS)
		return fail(err, E2BIG, "more than %d event ids, which is the limit",
			    MAX_EVENT_IDS);
	vec_push(&attrs->list, read_attr(&attr));
	attrs->has_switch_records |= perf_attr_has(vec_last(&attrs->list), ATTR_CONTEXT_SWITCH);
	while (bytes_left(&ids) >= sizeof(uint64_t))
		perf_attrs_add_id(attrs, attrs->list.count - 1, bytes_u64(&ids));
	return 0;
}

static const char *generic_name(const struct perf_attr *attr)
{
	/* These are not among the events that pmccollect counts itself. */
	static const char *const software[] = { [PERF_COUNT_SW_TASK_CLOCK] = "task-clock",
						[PERF_COUNT_SW_DUMMY] = "dummy",
						"bpf-output",
						"cgroup-switches" };
	uint64_t config = attr->config & GENERIC_CONFIG_MASK;

	if (attr->type == PERF_TYPE_SOFTWARE && config < ARRAY_SIZE(software) && software[config])
		return software[config];
	return generic_event_name(attr->type, config);
}

/* For a file that names no events, as a cut one does. To be freed. */
static char *made_up_name(const struct perf_attr *attr)
{
	const char *generic = generic_name(attr);
	const char *modifier = perf_attr_has(attr, ATTR_EXCLUDE_KERNEL) ? ":u" :
			       perf_attr_has(attr, ATTR_EXCLUDE_USER)	? ":k" :
									  "";

	if (generic)
		return alloc_printf("%s%s", generic, modifier);
	if (attr->type == PERF_TYPE_RAW)
		return alloc_printf("r%" PRIx64 "%s", attr->config, modifier);
	return alloc_printf("type%" PRIu32 "/config=%#" PRIx64 "/%s", attr->type, attr->config,
			    modifier + (*modifier == ':'));
}

int perf_attr_counter(struct perf_attr *attr, struct catalog *catalog, struct error *err)
{
	auto_free char *made_up = NULL, *numbered = NULL;
	struct counter *counter;
	const char *name;
	int index;

	if (attr->counter != NO_COUNTER)
		return attr->counter;
	made_up = made_up_name(attr);
	name = attr->name ? catalog_text(catalog, attr->name) : made_up;
	/* Two events may have one name, and must still be two counters. */
	if (catalog_find_counter(catalog, name) >= 0)
		name = numbered = alloc_printf("%s#%zu", name, catalog->counters.count);
	index = catalog_counter(catalog, name, err);
	if (index < 0)
		return index;
	counter = &catalog->counters.items[index];
	counter->nanoseconds =
		attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
	if (perf_attr_has(attr, ATTR_FREQUENCY))
		counter->frequency_hz = attr->period;
	else
		counter->period = attr->period;
	if (perf_attr_has(attr, ATTR_USE_CLOCKID) && attr->clock_id == CLOCK_MONOTONIC)
		facts_set(&catalog->facts, FACT_CLOCK, "monotonic");
	attr->counter = index;
	return index;
}
