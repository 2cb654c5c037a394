// SPDX-License-Identifier: GPL-2.0-or-later
/* Which counters to open, with which periods, and in which passes. */
#include <inttypes.h>

#include "live/capture_parts.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/scope.h"

#define PERIOD_VARIABLE "PMCCOLLECT_PERIOD"

static int add_defaults(struct capture *capture, struct error *err)
{
	static const char *const wanted[] = { "cycles", "instructions" };
	counter_specs *specs = &capture->counters;
	const char *reason = "the default";
	const char *software = capture->options->counts_only ? "cpu-clock,page-faults" : NULL;

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		if (counters_parse(&capture->pmus, wanted[i], specs, err) < 0)
			return error_result(err);
		if (!counter_probe(&capture->pmus, vec_last(specs))) {
			free(specs->items[--specs->count].name);
			reason = "the default, less what the PMU lacks";
		}
	}
	if (!specs->count) {
		reason = "this machine has no PMU";
		software = software ?: "cpu-clock";
	}
	capture->default_note = alloc_string(reason);
	return software ? counters_parse(&capture->pmus, software, specs, err) : 0;
}

/* The first event is always a trigger. */
static int set_first_period(const struct capture_options *options, struct counter_spec *first,
			    struct error *err)
{
	const char *variable = getenv(PERIOD_VARIABLE);

	if (options->period && options->frequency_hz)
		return fail(err, EINVAL, "-F and -c both set the period: give one of them");
	if (first->period)
		return 0;
	first->period = options->period;
	if (!first->period && !options->frequency_hz && variable && variable[0] &&
	    (!parse_u64(variable, &first->period) || !first->period))
		return fail(err, EINVAL,
			    PERIOD_VARIABLE " is '%s': set it to a whole number above 0", variable);
	if (!first->period) {
		first->period = options->frequency_hz ?: DEFAULT_FREQUENCY_HZ;
		first->flags |= PMCSAMPLE_COUNTER_FREQUENCY;
	}
	return 0;
}

static int check_counter(const struct capture_options *options, const struct counter_spec *spec,
			 struct error *err)
{
	bool by_frequency = spec->flags & PMCSAMPLE_COUNTER_FREQUENCY;

	if (strlen(spec->name) >= RAW_NAME_SIZE)
		return fail(err, EINVAL, "event '%.40s...' is too long: shorten it with name=NAME",
			    spec->name);
	if (!strcmp(spec->name, OFF_CPU_COUNTER) || !strcmp(spec->name, "wall"))
		return fail(err, EINVAL, "the name '%s' is taken: choose another", spec->name);
	if (options->counts_only && spec->period)
		return fail(err, EINVAL,
			    "event '%s' has a period, but stat does not sample: use record",
			    spec->name);
	if (by_frequency && spec->period > PMCSAMPLE_MAX_RATE_HZ)
		return fail(err, ERANGE, "%" PRIu64 " Hz is above the limit of %d Hz: lower -F",
			    spec->period, PMCSAMPLE_MAX_RATE_HZ);
	if (!by_frequency && spec->period && counter_is_clock(spec) &&
	    spec->period < PMCSAMPLE_MIN_CLOCK_PERIOD_NS)
		return fail(err, ERANGE,
			    "a period of %" PRIu64
			    " ns for '%s' is above the limit of %d Hz: make it at least %d",
			    spec->period, spec->name, PMCSAMPLE_MAX_RATE_HZ,
			    PMCSAMPLE_MIN_CLOCK_PERIOD_NS);
	if (spec->period > PMCSAMPLE_MAX_PERIOD)
		return fail(err, ERANGE, "the period of '%s' is too long: make it at most %llu",
			    spec->name, PMCSAMPLE_MAX_PERIOD);
	return 0;
}

int plan_parse_counters(struct capture *capture, struct error *err)
{
	const struct capture_options *options = capture->options;
	counter_specs *specs = &capture->counters;
	size_t limit = options->passes ? MAX_PASS_EVENTS : PMCSAMPLE_MAX_COUNTERS;

	vec_for_each(list, &options->events) {
		if (counters_parse(&capture->pmus, *list, specs, err) < 0)
			return error_result(err);
	}
	if (!specs->count && add_defaults(capture, err) < 0)
		return error_result(err);
	if (specs->count > limit)
		return fail(err, E2BIG, "'%s' is one event too many: the limit is %zu%s",
			    specs->items[limit].name, limit,
			    options->passes ? "" :
					      "; 'stat --passes' spreads more over several runs");
	if (!options->counts_only && set_first_period(options, &specs->items[0], err) < 0)
		return error_result(err);
	vec_for_each(spec, specs) {
		if (check_counter(options, spec, err) < 0)
			return error_result(err);
	}
	vec_push(&capture->passes, UINT64_MAX >> (MAX_PASS_EVENTS - specs->count));
	return 0;
}

struct raw_counter plan_describe_counter(const struct counter_spec *spec)
{
	struct raw_counter counter = { .period = spec->period,
				       .flags = spec->flags,
				       .nanoseconds = counter_is_clock(spec) };

	snprintf(counter.name, sizeof(counter.name), "%s", spec->name);
	return counter;
}

static void mark_uncounted(struct capture *capture, const struct counter_spec *spec, int index)
{
	for (size_t type = 0; type < capture->pmus.core_count; type++) {
		if (spec->events[type].type != PMCSAMPLE_TYPE_ABSENT)
			continue;
		vec_for_each(cpu, &capture->pmus.all.items[type].cpus)
			catalog_cpu(capture->catalog, (int32_t)*cpu)->uncounted |= 1ULL << index;
	}
}

static void word_default_note(struct capture *capture)
{
	const struct counter_spec *first = &capture->counters.items[0];
	auto_free char *reason = capture->default_note;
	auto_free char *names = alloc_string(first->name);
	auto_free char *rate = NULL;

	for (size_t i = 1; i < capture->counters.count; i++) {
		auto_free char *before = names;

		names = alloc_printf("%s,%s", before, capture->counters.items[i].name);
	}
	if (first->flags & PMCSAMPLE_COUNTER_FREQUENCY)
		rate = alloc_printf(" at %" PRIu64 " Hz", first->period);
	else if (first->period)
		rate = alloc_printf(" with a period of %" PRIu64, first->period);
	capture->default_note = alloc_printf("%s %s%s (%s)", rate ? "sampled" : "counted", names,
					     rate ?: "", reason);
}

int plan_settle_counters(struct capture *capture, struct error *err)
{
	struct raw_counter off_cpu = { .name = OFF_CPU_COUNTER, .nanoseconds = true };

	vec_for_each(spec, &capture->counters) {
		struct raw_counter counter = plan_describe_counter(spec);
		int index = raw_counter_add(&counter, capture->catalog, err);

		if (index < 0)
			return index;
		if (pmus_are_hybrid(&capture->pmus) && !counter_probe(&capture->pmus, spec))
			return fail(err, ENOENT, "no core here counts '%s': see 'pmccollect list'",
				    spec->name);
		mark_uncounted(capture, spec, index);
	}
	if (capture->default_note)
		word_default_note(capture);
	return capture->options->off_cpu ? raw_counter_add(&off_cpu, capture->catalog, err) : 0;
}

/* Returns 1 if @counters fit at once, 0 if not, or a failure. */
static int fits(const struct capture *capture, uint64_t counters, struct error *err)
{
	scoped(device_close) struct device device = DEVICE_CLOSED;
	struct session_request request = { .counters = counters, .trial = true };
	struct run_begin begin;
	int result;

	if (__builtin_popcountll(counters) > PMCSAMPLE_MAX_COUNTERS)
		return 0;
	result = session_open(capture, &request, &device, &begin, err);
	return result == -ENOSPC ? 0 : result < 0 ? result : 1;
}

/* Put @group into the first pass that has room, or a new one. Returns 0 if it fits in none. */
static int place_group(struct capture *capture, uint64_t group, struct error *err)
{
	int result;

	vec_for_each(pass, &capture->passes) {
		if ((*pass & group) == group)
			return 1;
	}
	vec_for_each(pass, &capture->passes) {
		result = fits(capture, *pass | group, err);
		if (result > 0)
			*pass |= group;
		if (result)
			return result;
	}
	result = fits(capture, group, err);
	if (result > 0)
		vec_push(&capture->passes, group);
	return result;
}

int capture_plan_passes(struct capture *capture, const u64_vec *groups, struct error *err)
{
	int result = fits(capture, capture->passes.items[0], err);

	if (result)
		return result;
	capture->passes.count = 0;
	vec_for_each(group, groups) {
		if (*group && place_group(capture, *group, err) < 0)
			return error_result(err);
	}
	for (size_t i = 0; i < capture->counters.count; i++) {
		if (place_group(capture, 1ULL << i, err) <= 0)
			return error_result(err);
	}
	return (int)capture->passes.count;
}
