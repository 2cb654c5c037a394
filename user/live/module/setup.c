// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/module/setup.h"

#include <sys/ioctl.h>
#include <sys/sysinfo.h>

#include "live/refusals.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"
#include "workload/proc.h"
#include "workload/supervisor.h"

/* The collector's flags and kinds of target have the module's values, and are passed as they are. */
#define SAME(name) ((int)(name) == (int)PMCSAMPLE_##name)
_Static_assert(SAME(COUNTER_EXCLUDE_USER) && SAME(COUNTER_EXCLUDE_KERNEL) &&
		       SAME(COUNTER_EXCLUDE_HV) && SAME(COUNTER_EXCLUDE_GUEST) &&
		       SAME(COUNTER_EXCLUDE_HOST) && SAME(COUNTER_FREQUENCY) && SAME(TYPE_ABSENT) &&
		       SAME(SESSION_IDLE) && SAME(SESSION_OFF_CPU) && SAME(SESSION_WAKEUPS) &&
		       SAME(SESSION_PAUSED) && SAME(SESSION_TALLY) && SAME(SESSION_CONTEXTS) &&
		       SAME(SESSION_WAITS) && SAME(TARGET_ALL) && SAME(TARGET_COMMAND) &&
		       SAME(TARGET_PROCESS) && SAME(TARGET_CGROUP),
	       "as in the ABI");

/* By default the CPUs share this budget, but each buffer stays within the bounds that follow. */
#define BUFFER_BUDGET (128U << 20)
#define LARGEST_DEFAULT_BUFFER (8U << 20)
#define SMALLEST_DEFAULT_BUFFER (1U << 20)
#define LARGEST_COUNTING_BUFFER (4U << 20)
#define MEMORY_SHARE 16

static uint32_t default_buffer_bytes(const struct capture_options *options)
{
	uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize();
	uint64_t share = MIN(BUFFER_BUDGET, memory / MEMORY_SHARE) / get_nprocs();
	uint64_t size = options->counts_only ? LARGEST_COUNTING_BUFFER : LARGEST_DEFAULT_BUFFER;

	while (size > share && size > SMALLEST_DEFAULT_BUFFER)
		size /= 2;
	/* A raised --max-stack is of no use unless several such stacks fit. */
	if (options->max_stack > DEFAULT_MAX_STACK)
		size = MAX(size, 4 * options->max_stack);
	return size;
}

static struct pmcsample_event event_for(struct event_encoding event)
{
	return (struct pmcsample_event){ event.type, 0, event.config, event.config1,
					 event.config2 };
}

/* @cpu_events has room for an event a CPU, which is needed where the cores differ. */
static struct pmcsample_counter counter_for(const struct pmus *pmus,
					    const struct counter_spec *spec, uint32_t cpu_count,
					    struct pmcsample_event *cpu_events)
{
	struct pmcsample_counter counter = { .period = spec->period,
					     .flags = spec->flags,
					     .sets = spec->sets };

	if (!pmus_are_hybrid(pmus)) {
		counter.event = event_for(spec->events[0]);
		return counter;
	}
	for (uint32_t cpu = 0; cpu < cpu_count; cpu++)
		cpu_events[cpu] = event_for(counter_on_cpu(pmus, spec, cpu));
	counter.cpu_events = (uintptr_t)cpu_events;
	return counter;
}

/* All but the counters and the CPUs. */
static struct pmcsample_setup setup_for(const struct session_request *request)
{
	const struct capture_plan *plan = request->plan;
	const struct capture_options *options = plan->options;
	enum target_kind target = request->trial ? TARGET_ALL : plan->target.kind;
	int32_t target_id = target == TARGET_COMMAND ? request->command :
			    target == TARGET_PROCESS ? (int32_t)options->pids.items[0] :
			    target == TARGET_CGROUP  ? plan->target.fds.items[0] :
						       0;
	uint32_t buffer_bytes = options->buffer_bytes ?: default_buffer_bytes(options);

	return (struct pmcsample_setup){
		.abi_version = PMCSAMPLE_ABI_VERSION,
		.flags = request->flags & ~(SESSION_STROBE | SESSION_TOTALS),
		.target = target,
		.target_id = target_id,
		.seed = request->seed,
		.max_stack_bytes = options->counts_only ? 0 : options->max_stack,
		.buffer_bytes = request->trial ? PMCSAMPLE_MIN_BUFFER_BYTES : buffer_bytes,
	};
}

int setup_fail_busy(uint32_t owner_pid, struct error *err)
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

static int explain_refusal(const struct capture_plan *plan, const struct counter_spec *spec,
			   const struct pmcsample_error *why, int code, struct error *err)
{
	switch (why->cause) {
	case PMCSAMPLE_CAUSE_BUSY:
		return setup_fail_busy(why->owner_pid, err);
	case PMCSAMPLE_CAUSE_TARGET:
		return fail(err, code, "the target is gone, or is pmccollect itself: name another");
	case PMCSAMPLE_CAUSE_CPUS:
		return fail(err, code, "-C: those CPUs do not exist or are offline: see lscpu");
	case PMCSAMPLE_CAUSE_RATE:
		return fail(err, code,
			    "the rate of '%s' is beyond the limit: lower -F, or raise -c",
			    spec->name);
	case PMCSAMPLE_CAUSE_EVENT:
		return refuse_event(plan, spec, why->cpu, code, err);
	case PMCSAMPLE_CAUSE_UNCHARGEABLE:
		return counter_refuse(spec, "not a count of one CPU's own work", "stat -a", err);
	case PMCSAMPLE_CAUSE_NO_FIT:
		return refuse_no_fit(plan, spec, why->cpu, err);
	case PMCSAMPLE_CAUSE_POLICY:
		return fail(
			err, code,
			"the kernel forbids profiling it (%s): boot with lockdown=integrity instead of confidentiality, or allow perf in the security module's policy",
			strerror(code));
	default:
		return fail(err, code, "cannot set up a session (%s)%s", strerror(code),
			    code == ENOMEM ? ": try a smaller --buffer" : "");
	}
}

/* A period of 1 is how faults, switches and tracepoints are traced, whatever that costs. */
static bool wants_every_event(const struct counter_spec *spec)
{
	return counter_is_software(spec) && spec->period == 1 && !(spec->flags & COUNTER_FREQUENCY);
}

static int check_features(const struct pmcsample_setup *setup, const struct capture_plan *plan,
			  uint32_t features, struct error *err)
{
	if (plan->options->slice_ns && !(features & PMCSAMPLE_FEATURE_SETS))
		return fail(err, EPROTO,
			    "the loaded module is too old for --rotate: " RELOAD_MODULE);
	if (setup->strobe_period && !(features & PMCSAMPLE_FEATURE_STROBE))
		return fail(err, EPROTO,
			    "the loaded module is too old for --strobe: " RELOAD_MODULE);
	if (plan->options->contexts && !(features & PMCSAMPLE_FEATURE_CONTEXTS))
		return fail(err, EPROTO,
			    "the loaded module is too old for --contexts: " RELOAD_MODULE);
	if (vec_any(spec, &plan->counters, counter_is_tracepoint(spec)) &&
	    !(features & PMCSAMPLE_FEATURE_TRACEPOINTS))
		return fail(err, EPROTO,
			    "the loaded module is too old for tracepoints: " RELOAD_MODULE);
	if (plan->options->pids.count > 1 && !(features & PMCSAMPLE_FEATURE_PROCESSES))
		return fail(err, EPROTO,
			    "the loaded module is too old for several processes: " RELOAD_MODULE);
	if (setup->more_counters && !(features & PMCSAMPLE_FEATURE_WIDE))
		return fail(
			err, ENOSPC,
			"the loaded module is too old for more than %d events at once: " RELOAD_MODULE,
			PMCSAMPLE_MAX_COUNTERS);
	return 0;
}

static int add_processes(const struct session *session, const id_vec *pids, struct error *err)
{
	for (size_t i = 1; i < pids->count; i++) {
		if (ioctl(session->poll_fd, PMCSAMPLE_ADD_PROCESS, (unsigned long)pids->items[i]) <
		    0)
			return fail(err, errno,
				    "process %u is gone, or is pmccollect itself: leave it out",
				    pids->items[i]);
	}
	return 0;
}

int setup_session(struct session *session, const struct session_request *request, uint32_t features,
		  struct pmcsample_layout *layout, struct error *err)
{
	const struct capture_plan *plan = request->plan;
	const struct counter_spec *specs[PMCSAMPLE_MAX_WIDE_COUNTERS] = { plan->counters.items };
	struct pmcsample_counter counters[PMCSAMPLE_MAX_WIDE_COUNTERS] = { 0 };
	struct pmcsample_setup setup = setup_for(request);
	struct cpu_mask mask = cpu_mask_of(&plan->options->cpus);
	auto_free struct pmcsample_event *cpu_events =
		alloc_zeroed(ARRAY_SIZE(specs) * session->cpu_count, sizeof(*cpu_events));
	uint32_t slot;

	session->ignored_flags = (features & PMCSAMPLE_FEATURE_WAITS ? 0 : SESSION_WAITS) |
				 (features & PMCSAMPLE_FEATURE_TOTALS ? 0 : SESSION_TOTALS);
	setup.flags &= ~session->ignored_flags;
	if (request->flags & ~session->ignored_flags & SESSION_TOTALS)
		setup.flags |= PMCSAMPLE_SESSION_TOTALS;
	if (features & PMCSAMPLE_FEATURE_STRETCH_ALL &&
	    !vec_any(spec, &plan->counters, wants_every_event(spec)))
		setup.flags |= PMCSAMPLE_SESSION_STRETCH_ALL;
	if (plan->hints && !request->trial)
		setup.flags |= PMCSAMPLE_SESSION_HINTS;
	if (plan->options->cpus.count) {
		setup.cpu_mask = (uintptr_t)&mask;
		setup.cpu_mask_bytes = sizeof(mask);
	}
	for (uint64_t left = request->counters; left; left &= left - 1) {
		slot = setup.nr_counters++;
		specs[slot] = &plan->counters.items[__builtin_ctzll(left)];
		counters[slot] = counter_for(&plan->pmus, specs[slot], session->cpu_count,
					     cpu_events + slot * session->cpu_count);
	}
	memcpy(setup.counters, counters, sizeof(setup.counters));
	if (setup.nr_counters > PMCSAMPLE_MAX_COUNTERS)
		setup.more_counters = (uintptr_t)&counters[PMCSAMPLE_MAX_COUNTERS];
	setup.strobe_period = plan->options->strobe_period;
	if (check_features(&setup, plan, features, err) < 0)
		return error_result(err);
	if (ioctl(session->poll_fd, PMCSAMPLE_SETUP, &setup) < 0) {
		slot = (uint32_t)setup.error.counter < setup.nr_counters ? setup.error.counter : 0;
		return explain_refusal(plan, specs[slot], &setup.error, errno, err);
	}
	*layout = setup.layout;
	return request->trial ? 0 : add_processes(session, &plan->options->pids, err);
}
