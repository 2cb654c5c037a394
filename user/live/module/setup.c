// SPDX-License-Identifier: GPL-2.0-or-later
/* Asking the module for a session, and explaining a refusal. */
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "live/capture_parts.h"
#include "machine/machine.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

/* The buffers of all CPUs aim at the first, with each one between the other two. */
#define BUFFER_BUDGET (128U << 20)
#define LARGEST_DEFAULT_BUFFER (8U << 20)
#define SMALLEST_DEFAULT_BUFFER (1U << 20)
#define LARGEST_COUNTING_BUFFER (4U << 20)
#define MEMORY_SHARE 16

static uint32_t default_buffer_bytes(const struct capture *capture)
{
	const struct capture_options *options = capture->options;
	uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize();
	uint64_t share = MIN(BUFFER_BUDGET, memory / MEMORY_SHARE) / capture->online_cpus;
	uint64_t size = options->counts_only ? LARGEST_COUNTING_BUFFER : LARGEST_DEFAULT_BUFFER;

	while (size > share && size > SMALLEST_DEFAULT_BUFFER)
		size /= 2;
	/* Whoever raises --max-stack means such stacks to arrive. */
	if (options->max_stack > DEFAULT_MAX_STACK)
		size = MAX(size, 4 * options->max_stack);
	return size;
}

struct session_plan {
	struct pmcsample_setup setup;
	const struct counter_spec *specs[PMCSAMPLE_MAX_COUNTERS];
	vec_of(struct pmcsample_event) cpu_events; /* by slot, then by CPU */
	struct cpu_mask mask;
};

static void session_plan_fini(struct session_plan *plan)
{
	vec_fini(&plan->cpu_events);
}

static struct pmcsample_event event_for(struct event_encoding event)
{
	return (struct pmcsample_event){ event.type, 0, event.config, event.config1,
					 event.config2 };
}

static void plan_counter(const struct capture *capture, const struct counter_spec *spec,
			 struct session_plan *plan)
{
	uint32_t slot = plan->setup.nr_counters++, cpu_count = capture->probe.info.nr_cpus;
	struct pmcsample_counter *counter = &plan->setup.counters[slot];

	plan->specs[slot] = spec;
	*counter = (struct pmcsample_counter){ .period = spec->period, .flags = spec->flags };
	if (!pmus_are_hybrid(&capture->pmus)) {
		counter->event = event_for(spec->events[0]);
		return;
	}
	vec_extend(&plan->cpu_events, (size_t)PMCSAMPLE_MAX_COUNTERS * cpu_count);
	for (uint32_t cpu = 0; cpu < cpu_count; cpu++)
		plan->cpu_events.items[slot * cpu_count + cpu] =
			event_for(counter_on_cpu(&capture->pmus, spec, cpu));
	counter->cpu_events = (uintptr_t)&plan->cpu_events.items[slot * cpu_count];
}

static uint32_t session_flags(const struct capture_options *options)
{
	return (options->idle ? PMCSAMPLE_SESSION_IDLE : 0) |
	       (options->off_cpu ? PMCSAMPLE_SESSION_OFF_CPU : 0) |
	       (options->counts_only || options->no_wakeups ? 0 : PMCSAMPLE_SESSION_WAKEUPS) |
	       (options->delay_ns ? PMCSAMPLE_SESSION_PAUSED : 0);
}

static void plan_session(const struct capture *capture, const struct session_request *request,
			 struct session_plan *plan)
{
	const struct capture_options *options = capture->options;
	const int32_t target_ids[] = { [PMCSAMPLE_TARGET_ALL] = 0,
				       [PMCSAMPLE_TARGET_COMMAND] = request->command,
				       [PMCSAMPLE_TARGET_PROCESS] = (int32_t)options->pid,
				       [PMCSAMPLE_TARGET_CGROUP] = capture->target_fd };
	struct pmcsample_setup *setup = &plan->setup;

	setup->abi_version = PMCSAMPLE_ABI_VERSION;
	setup->flags = session_flags(options);
	setup->target = request->trial ? PMCSAMPLE_TARGET_ALL : capture->target;
	setup->target_id = target_ids[setup->target];
	setup->seed = request->seed;
	setup->max_stack_bytes = options->counts_only ? 0 : options->max_stack;
	setup->buffer_bytes = request->trial	    ? PMCSAMPLE_MIN_BUFFER_BYTES :
			      options->buffer_bytes ?:
						      default_buffer_bytes(capture);
	if (options->cpus.count) {
		plan->mask = cpu_mask_of(&options->cpus);
		setup->cpu_mask = (uintptr_t)&plan->mask;
		setup->cpu_mask_bytes = sizeof(plan->mask);
	}
	for (size_t i = 0; i < capture->counters.count; i++) {
		if (request->counters & 1ULL << i)
			plan_counter(capture, &capture->counters.items[i], plan);
	}
}

int session_fail_busy(uint32_t owner_pid, struct error *err)
{
	auto_free char *comm = proc_is_ours() ? file_read_text("/proc/%u/comm", owner_pid) : NULL;

	if (!owner_pid || owner_pid & PMCSAMPLE_ID_FOREIGN)
		return fail(
			err, EBUSY,
			"a session is already open, in pid %u of another pid namespace: wait for it, or end it there",
			owner_pid & ~PMCSAMPLE_ID_FOREIGN);
	return fail(
		err, EBUSY,
		"a session is already open, in pid %u (%s): wait for it, or end it with 'kill %u'",
		owner_pid, comm ?: "unknown", owner_pid);
}

static int fail_no_fit(const struct capture *capture, const struct counter_spec *spec, int cpu,
		       struct error *err)
{
	const char *watchdog = facts_get(&capture->catalog->facts, FACT_NMI_WATCHDOG);
	bool holds_one = watchdog && !strcmp(watchdog, "on");

	return fail(
		err, ENOSPC,
		"the PMU of CPU %d has no counter left for '%s': give fewer events, or use 'stat --passes'%s",
		cpu, spec->name,
		holds_one ?
			". The NMI watchdog holds one; free it with 'sysctl kernel.nmi_watchdog=0'" :
			"");
}

static int fail_event(const struct capture *capture, const struct counter_spec *spec, int cpu,
		      int code, struct error *err)
{
	if (!capture->pmus.core_count && spec->events[0].type != PERF_TYPE_SOFTWARE &&
	    spec->events[0].type < PERF_TYPE_MAX)
		return fail(
			err, code,
			"'%s' needs a PMU, and this machine has none: use -e cpu-clock, or give the virtual machine a PMU",
			spec->name);
	if (code == ENOENT)
		return fail(err, code, "CPU %d does not count '%s': see 'pmccollect list'", cpu,
			    spec->name);
	if (spec->period)
		return fail(
			err, code,
			"the kernel cannot sample '%s' on CPU %d (%s): put another event first, or see 'pmccollect list'",
			spec->name, cpu, strerror(code));
	return fail(err, code, "the kernel refuses '%s' on CPU %d (%s): see 'pmccollect list'",
		    spec->name, cpu, strerror(code));
}

static int explain_refusal(const struct capture *capture, const struct session_plan *plan, int code,
			   struct error *err)
{
	const struct pmcsample_error *why = &plan->setup.error;
	uint32_t slot = (uint32_t)why->counter < plan->setup.nr_counters ? why->counter : 0;
	const struct counter_spec *spec = plan->specs[slot];

	switch (why->cause) {
	case PMCSAMPLE_CAUSE_BUSY:
		return session_fail_busy(why->owner_pid, err);
	case PMCSAMPLE_CAUSE_TARGET:
		return fail(err, code, "the target is gone, or is pmccollect itself: name another");
	case PMCSAMPLE_CAUSE_CPUS:
		return fail(err, code, "-C: those CPUs do not exist or are offline: see lscpu");
	case PMCSAMPLE_CAUSE_RATE:
		return fail(err, code,
			    "the rate of '%s' is beyond the limit: lower -F, or raise -c",
			    spec->name);
	case PMCSAMPLE_CAUSE_EVENT:
		return fail_event(capture, spec, why->cpu, code, err);
	case PMCSAMPLE_CAUSE_UNCHARGEABLE:
		return counter_refuse(spec, "not a count of one CPU's own work", "stat -a", err);
	case PMCSAMPLE_CAUSE_NO_FIT:
		return fail_no_fit(capture, spec, why->cpu, err);
	default:
		return fail(err, code, "cannot set up a session (%s)%s", strerror(code),
			    code == ENOMEM ? ": try a smaller --buffer" : "");
	}
}

int session_open(const struct capture *capture, const struct session_request *request,
		 struct device *device, struct run_begin *begin, struct error *err)
{
	scoped(session_plan_fini) struct session_plan plan = { 0 };
	const struct pmcsample_setup *setup = &plan.setup;

	if (device_open(device, err) < 0)
		return error_result(err);
	plan_session(capture, request, &plan);
	if (ioctl(device->fd, PMCSAMPLE_SETUP, &plan.setup) < 0)
		return explain_refusal(capture, &plan, errno, err);
	*begin = (struct run_begin){ .arch = device->info.arch,
				     .cpu_count = device->info.nr_cpus,
				     .counter_count = setup->nr_counters,
				     .session_flags = setup->flags,
				     .target = setup->target,
				     .pac_mask = device->info.pac_mask };
	if (setup->target != PMCSAMPLE_TARGET_CGROUP)
		begin->target_pid = setup->target_id;
	for (uint32_t slot = 0; slot < setup->nr_counters; slot++)
		begin->counters[slot] = plan_describe_counter(plan.specs[slot]);
	return request->trial ? 0 : device_map(device, &setup->layout, err);
}
