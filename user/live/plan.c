// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/plan.h"

#include <inttypes.h>
#include <sys/sysinfo.h>
#include <linux/perf_event.h>

#include "live/backend.h"
#include "live/meter_plan.h"
#include "pmu/emulated.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/scope.h"

#define PERIOD_VARIABLE "PMCCOLLECT_PERIOD"
#define MAX_PASS_EVENTS 64
#define CPUS_FOR_A_POOL 256 /* one thread keeps up with fewer */
#define CPUS_A_WORKER 64
#define STROBES_IN_PERIOD 10

void plan_fini(struct capture_plan *plan)
{
	target_fini(&plan->target);
	pmus_fini(&plan->pmus);
	counters_fini(&plan->meters);
	vec_fini(&plan->meter_passes);
	counters_fini(&plan->counters);
	chosen_metrics_fini(&plan->metrics);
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
	if (options->slice_ns && options->passes)
		return fail(err, EINVAL,
			    "--rotate and --passes are two ways to fit more events: give one");
	if (options->contexts && options->strobe_period)
		return fail(err, EINVAL,
			    "--contexts would cut the windows of --strobe short: give one of them");
	if (options->slice_ns && options->interval_ns)
		return fail(
			err, EINVAL,
			"-I with --rotate: an interval has too few turns to scale from; use --passes");
	return 0;
}

/* Add each of @events that the PMU counts, unless it is there. Returns how many the PMU lacks. */
static int add_available(struct capture_plan *plan, const char *events, struct error *err)
{
	scoped(counters_fini) counter_specs wanted = { 0 };
	int lacking = 0;

	if (counters_parse(&plan->pmus, events, &wanted, err) < 0)
		return error_result(err);
	vec_for_each(spec, &wanted) {
		if (vec_any(known, &plan->counters, !strcmp(known->name, spec->name)))
			continue;
		if (!counter_probe(&plan->pmus, spec)) {
			lacking++;
			continue;
		}
		vec_push(&plan->counters, *spec);
		spec->name = NULL;
	}
	return lacking;
}

static int add_defaults(struct capture_plan *plan, struct error *err)
{
	const char *software = plan->options->counts_only ? "cpu-clock,page-faults" : NULL;
	int lacking = add_available(plan, "cycles,instructions", err);

	if (lacking < 0)
		return lacking;
	plan->note = alloc_string(!plan->counters.count ? "this machine has no PMU" :
				  lacking		? "the default, less what the PMU lacks" :
							  "the default");
	if (!plan->counters.count)
		software = software ?: "cpu-clock";
	return software ? counters_parse(&plan->pmus, software, &plan->counters, err) : 0;
}

/* As in perf, each -d adds a level. */
static int add_details(struct capture_plan *plan, struct error *err)
{
	static const char *const levels[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
		"L1-dcache-prefetches,L1-dcache-prefetch-misses"
	};

	for (size_t level = 0; level < MIN(plan->options->detail, ARRAY_SIZE(levels)); level++) {
		int lacking = add_available(plan, levels[level], err);

		if (lacking < 0)
			return lacking;
		if (lacking)
			warnings_add(
				&plan->catalog->warnings,
				"-d leaves out the cache events that this machine does not count");
	}
	return 0;
}

/* Beside a metric's events, the default is only what takes the samples, in the metric's modes. */
static int choose_counters(struct capture_plan *plan, struct error *err)
{
	const struct capture_options *options = plan->options;
	counter_specs *specs = &plan->counters;

	vec_for_each(list, &options->events) {
		if (counters_parse(&plan->pmus, *list, specs, err) < 0)
			return error_result(err);
	}
	if (meter_plan_split(plan, err) < 0)
		return error_result(err);
	if (!specs->count && options->metrics.count) {
		const char *first = options->counts_only		    ? "cpu-clock" :
				    strstr(options->metrics.items[0], ":u") ? "cycles:u" :
				    strstr(options->metrics.items[0], ":k") ? "cycles:k" :
									      "cycles";

		if (counters_parse(&plan->pmus, first, specs, err) < 0)
			return error_result(err);
	}
	if ((!specs->count && add_defaults(plan, err) < 0) || add_details(plan, err) < 0)
		return error_result(err);
	if (metrics_choose(&plan->metrics, &plan->pmus, &options->metrics, specs,
			   &plan->catalog->formulas, err) < 0)
		return error_result(err);
	return meter_plan_split(plan, err);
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

static int check_strobe(const struct capture_plan *plan, struct error *err)
{
	const struct counter_spec *first = plan->counters.items;
	uint64_t window = plan->options->strobe_period;

	if (window && counter_is_software(first))
		return fail(err, EINVAL,
			    "--strobe needs a hardware event first, such as cycles, and not '%s'",
			    first->name);
	if (window > plan->backend->max_period ||
	    (!(first->flags & COUNTER_FREQUENCY) && window > first->period / STROBES_IN_PERIOD))
		return fail(
			err, ERANGE,
			"--strobe: a window must be under a tenth of the period: shorten it, or raise -c");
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
		(options->delay_ns ? SESSION_PAUSED : 0) | (plan->tally_path ? SESSION_TALLY : 0) |
		(options->strobe_period ? SESSION_STROBE : 0) |
		(options->contexts ? SESSION_CONTEXTS : 0) |
		(options->totals_only && !options->slice_ns ? SESSION_TOTALS : 0) |
		(options->counts_only ? 0 : SESSION_WAITS);
}

uint32_t plan_workers(const struct capture_options *options, uint32_t cpus)
{
	uint32_t measured = options->cpus.count ?: cpus;

	if (options->workers)
		return options->workers > 1 ? options->workers : 0;
	if (options->counts_only || options->collector_cpus.count || measured < CPUS_FOR_A_POOL)
		return 0;
	return measured / CPUS_A_WORKER;
}

size_t plan_most_at_once(const struct capture_plan *plan, uint64_t counters)
{
	size_t most = MAX_AT_ONCE;

	for (size_t i = 0; i < MIN(plan->counters.count, MAX_PASS_EVENTS); i++)
		most += counters >> i & 1 && counter_is_tracepoint(&plan->counters.items[i]);
	return MIN(most, plan->backend->max_counters);
}

int plan_from_options(struct capture_plan *plan, struct error *err)
{
	const struct capture_options *options = plan->options;
	counter_specs *specs = &plan->counters;
	size_t limit;

	pmus_init(&plan->pmus, "");
	choose_flags(plan);
	plan->workers = plan->backend->scout ? plan_workers(options, get_nprocs()) : 0;
	if (check_limits(options, plan->backend, err) < 0 || choose_counters(plan, err) < 0)
		return error_result(err);
	if (!options->counts_only && set_first_period(options, &specs->items[0], err) < 0)
		return error_result(err);
	limit = options->passes	  ? MAX_PASS_EVENTS :
		options->slice_ns ? plan->backend->max_counters :
				    plan_most_at_once(plan, UINT64_MAX);
	if (emulated_fix_trigger(&plan->pmus, specs, limit) && !plan->note)
		plan->note = alloc_string("QEMU interrupts on time only for cycles");
	if (specs->count > limit)
		return fail(
			err, E2BIG, "'%s' is one event too many: the limit is %zu%s",
			specs->items[limit].name, limit,
			options->passes || options->slice_ns ?
				"" :
				"; more can take turns with --rotate, or runs with 'stat --passes'");
	vec_for_each(spec, specs) {
		if (check_counter(plan, spec, err) < 0)
			return error_result(err);
	}
	if (check_strobe(plan, err) < 0 || target_resolve(&plan->target, options, err) < 0 ||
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
				       .nanoseconds = counter_is_clock(spec),
				       .is_helper = spec->is_helper,
				       .sets = spec->sets };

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
	metrics_bind(&plan->metrics, &plan->counters, &plan->catalog->formulas);
	if (plan->note)
		finish_note(plan);
	return slotless_counters_add(plan->session_flags, plan->catalog, err);
}
