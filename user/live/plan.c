// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/plan.h"

#include <inttypes.h>

#include "live/backend.h"
#include "live/meter_plan.h"
#include "pmu/emulated.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/scope.h"

#define PERIOD_VARIABLE "PMCCOLLECT_PERIOD"
#define MAX_PASS_EVENTS 64

void plan_fini(struct capture_plan *plan)
{
	release_fd(&plan->target.fd);
	pmus_fini(&plan->pmus);
	counters_fini(&plan->meters);
	vec_fini(&plan->meter_passes);
	counters_fini(&plan->counters);
	free(plan->note);
	free(plan->backend_note);
	vec_fini(&plan->passes);
}

static int check_limits(const struct capture_options *options, const struct backend *backend,
			struct error *err)
{
	if (options->max_stack > backend->max_stack_bytes)
		return fail(err, ERANGE, "--max-stack is too large: the limit is %uM",
			    backend->max_stack_bytes >> 20);
	if (options->buffer_bytes && (options->buffer_bytes < backend->min_buffer_bytes ||
				      options->buffer_bytes > backend->max_buffer_bytes))
		return fail(err, ERANGE, "--buffer is out of range: give %uK to %uG",
			    backend->min_buffer_bytes >> 10, backend->max_buffer_bytes >> 30);
	if (options->delay_ns == DELAY_UNTIL_ENABLED && !options->control)
		return fail(err, EINVAL, "-D -1 would never count: add --control fifo:CTL,ACK");
	return 0;
}

static int add_defaults(struct capture_plan *plan, struct error *err)
{
	static const char *const wanted[] = { "cycles", "instructions" };
	counter_specs *specs = &plan->counters;
	const char *reason = "the default";
	const char *software = plan->options->counts_only ? "cpu-clock,page-faults" : NULL;

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		if (counters_parse(&plan->pmus, wanted[i], specs, err) < 0)
			return error_result(err);
		if (!counter_probe(&plan->pmus, vec_last(specs))) {
			free(specs->items[--specs->count].name);
			reason = "the default, less what the PMU lacks";
		}
	}
	if (!specs->count) {
		reason = "this machine has no PMU";
		software = software ?: "cpu-clock";
	}
	plan->note = alloc_string(reason);
	return software ? counters_parse(&plan->pmus, software, specs, err) : 0;
}

/* The first event always takes samples, so it needs a period. */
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
		first->flags |= COUNTER_FREQUENCY;
	}
	return 0;
}

static int check_counter(const struct capture_plan *plan, const struct counter_spec *spec,
			 struct error *err)
{
	const struct backend *backend = plan->backend;
	uint32_t shortest_ns = NS_PER_SECOND / MAX_RATE_HZ;
	bool by_frequency = spec->flags & COUNTER_FREQUENCY;

	if (strlen(spec->name) >= RAW_NAME_SIZE)
		return fail(err, EINVAL, "event '%.40s...' is too long: shorten it with name=NAME",
			    spec->name);
	if (!strcmp(spec->name, OFF_CPU_COUNTER) || !strcmp(spec->name, "wall") ||
	    (plan->tally_path && (!strcmp(spec->name, EXECUTED_USER_COUNTER) ||
				  !strcmp(spec->name, EXECUTED_KERNEL_COUNTER))))
		return fail(err, EINVAL, "the name '%s' is taken: choose another", spec->name);
	if (plan->options->counts_only && spec->period)
		return fail(err, EINVAL,
			    "event '%s' has a period, but stat does not sample: use record",
			    spec->name);
	if (by_frequency && spec->period > MAX_RATE_HZ)
		return fail(err, ERANGE, "%" PRIu64 " Hz is above the limit of %u Hz: lower -F",
			    spec->period, MAX_RATE_HZ);
	if (!by_frequency && spec->period && counter_is_clock(spec) && spec->period < shortest_ns)
		return fail(err, ERANGE,
			    "a period of %" PRIu64
			    " ns for '%s' is above the limit of %u Hz: make it at least %u",
			    spec->period, spec->name, MAX_RATE_HZ, shortest_ns);
	if (spec->period > backend->max_period)
		return fail(err, ERANGE, "the period of '%s' is too long: make it at most %" PRIu64,
			    spec->name, backend->max_period);
	return 0;
}

static void choose_flags(struct capture_plan *plan)
{
	const struct capture_options *options = plan->options;
	const char *tally_path = getenv(TALLY_VARIABLE);

	if (tally_path && *tally_path && !options->counts_only)
		plan->tally_path = tally_path;
	plan->session_flags =
		(options->idle ? SESSION_IDLE : 0) | (options->off_cpu ? SESSION_OFF_CPU : 0) |
		(options->counts_only || options->no_wakeups ? 0 : SESSION_WAKEUPS) |
		(options->delay_ns ? SESSION_PAUSED : 0) | (plan->tally_path ? SESSION_TALLY : 0);
}

int plan_from_options(struct capture_plan *plan, struct error *err)
{
	const struct capture_options *options = plan->options;
	counter_specs *specs = &plan->counters;
	size_t limit = options->passes ? MAX_PASS_EVENTS : plan->backend->max_counters;

	pmus_init(&plan->pmus, "");
	choose_flags(plan);
	if (check_limits(options, plan->backend, err) < 0)
		return error_result(err);
	vec_for_each(list, &options->events) {
		if (counters_parse(&plan->pmus, *list, specs, err) < 0)
			return error_result(err);
	}
	if (meter_plan_split(plan, err) < 0)
		return error_result(err);
	if (!specs->count && add_defaults(plan, err) < 0)
		return error_result(err);
	if (!options->counts_only && set_first_period(options, &specs->items[0], err) < 0)
		return error_result(err);
	if (emulated_fix_trigger(&plan->pmus, specs, limit) && !plan->note)
		plan->note = alloc_string("QEMU interrupts on time only for cycles");
	if (specs->count > limit)
		return fail(err, E2BIG, "'%s' is one event too many: the limit is %zu%s",
			    specs->items[limit].name, limit,
			    options->passes ? "" :
					      "; 'stat --passes' spreads more over several runs");
	vec_for_each(spec, specs) {
		if (check_counter(plan, spec, err) < 0)
			return error_result(err);
	}
	if (target_resolve(&plan->target, options, err) < 0 ||
	    (plan->backend->adapt && plan->backend->adapt(plan, err) < 0))
		return error_result(err);
	emulated_warn_of_triggers(&plan->pmus, specs, &plan->catalog->warnings);
	vec_push(&plan->passes, UINT64_MAX >> (MAX_PASS_EVENTS - specs->count));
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

static void mark_uncounted(struct capture_plan *plan, const struct counter_spec *spec, int index)
{
	for (size_t type = 0; type < plan->pmus.core_count; type++) {
		if (spec->events[type].type != TYPE_ABSENT)
			continue;
		vec_for_each(cpu, &plan->pmus.all.items[type].cpus)
			catalog_cpu(plan->catalog, (int32_t)*cpu)->uncounted |= 1ULL << index;
	}
}

/* So far the note holds only the reason. Put the events and their rate before it. */
static void finish_note(struct capture_plan *plan)
{
	const struct counter_spec *first = &plan->counters.items[0];
	auto_free char *reason = plan->note;
	auto_free char *names = alloc_string(first->name);
	auto_free char *rate = NULL;

	for (size_t i = 1; i < plan->counters.count; i++) {
		auto_free char *before = names;

		names = alloc_printf("%s,%s", before, plan->counters.items[i].name);
	}
	if (first->flags & COUNTER_FREQUENCY)
		rate = alloc_printf(" at %" PRIu64 " Hz", first->period);
	else if (first->period)
		rate = alloc_printf(" with a period of %" PRIu64, first->period);
	plan->note = alloc_printf("%s %s%s (%s)", rate ? "sampled" : "counted", names, rate ?: "",
				  reason);
}

int plan_settle_counters(struct capture_plan *plan, struct error *err)
{
	vec_for_each(spec, &plan->counters) {
		struct raw_counter counter = plan_describe_counter(spec);
		int index = raw_counter_add(&counter, plan->catalog, err);

		if (index < 0)
			return index;
		if (pmus_are_hybrid(&plan->pmus) && !counter_probe(&plan->pmus, spec))
			return fail(err, ENOENT, "no core here counts '%s': see 'pmccollect list'",
				    spec->name);
		mark_uncounted(plan, spec, index);
	}
	if (plan->note)
		finish_note(plan);
	return slotless_counters_add(plan->session_flags, plan->catalog, err);
}

/* Returns 1 if @counters fit at once, 0 if not, or a failure. */
static int fits(const struct capture_plan *plan, uint64_t counters, struct error *err)
{
	struct session_request request = { plan, counters, plan->session_flags, .trial = true };
	struct session *session;

	if ((uint32_t)__builtin_popcountll(counters) > plan->backend->max_counters)
		return 0;
	session = plan->backend->open(&request, err);
	if (!session)
		return err->code == ENOSPC ? 0 : error_result(err);
	plan->backend->close(session);
	return 1;
}

/* Put @group into the first pass that has room, or a new one. Returns 0 if it fits in none. */
static int place_group(struct capture_plan *plan, uint64_t group, struct error *err)
{
	int result;

	vec_for_each(pass, &plan->passes) {
		if ((*pass & group) == group)
			return 1;
	}
	vec_for_each(pass, &plan->passes) {
		result = fits(plan, *pass | group, err);
		if (result > 0)
			*pass |= group;
		if (result)
			return result;
	}
	result = fits(plan, group, err);
	if (result > 0)
		vec_push(&plan->passes, group);
	return result;
}

int plan_spread(struct capture_plan *plan, const u64_vec *groups, struct error *err)
{
	int result = fits(plan, plan->passes.items[0], err);

	if (result)
		return result;
	plan->passes.count = 0;
	vec_for_each(group, groups) {
		if (*group && place_group(plan, *group, err) < 0)
			return error_result(err);
	}
	for (size_t i = 0; i < plan->counters.count; i++) {
		if (place_group(plan, 1ULL << i, err) <= 0)
			return error_result(err);
	}
	return (int)plan->passes.count;
}
