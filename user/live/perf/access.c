// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/perf/access.h"

#include <linux/perf_event.h>
#include <sched.h>
#include <sys/stat.h>

#include "machine/machine.h"
#include "pmu/tracepoints.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

#define INITIAL_PID_NAMESPACE 0xeffffffcU /* its inode, which the kernel fixes */
#define MODULE_ADDS "the module would add regions, cgroups, waits and stacks beyond 64 KB"

static bool may_open(pid_t tid, int cpu, bool exclude_kernel)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.disabled = 1,
					.exclude_kernel = exclude_kernel };
	auto_close int fd = event_open(&attr, tid, cpu, -1);

	return fd >= 0;
}

enum perf_access perf_access_probe(void)
{
	return may_open(-1, sched_getcpu(), false) ? ACCESS_CPUS :
	       may_open(0, -1, false)		   ? ACCESS_TASKS :
	       may_open(0, -1, true)		   ? ACCESS_USER_CODE :
						     ACCESS_NONE;
}

static long paranoid_level(void)
{
	auto_free char *text = file_read_text(PARANOID_PATH);

	return text ? strtol(text, NULL, 10) : 0;
}

int perf_access_check(struct error *err)
{
	int code = perf_access_probe() == ACCESS_NONE ? errno : 0;

	if (code == EACCES && paranoid_level() > PARANOID_FOR_CAP_PERFMON)
		return fail(
			err, code,
			"kernel.perf_event_paranoid is %ld, which lets only root profile: run with sudo, or first 'sudo " PARANOID_REMEDY
			"'",
			paranoid_level());
	if (code)
		return fail(
			err, code,
			"perf_event_open is refused (%s): allow it in the container's seccomp profile (docker run --cap-add PERFMON) or the security module's policy",
			strerror(code));
	return 0;
}

uint64_t perf_exec_tracepoint(void)
{
	return tracepoint_id("sched:sched_process_exec");
}

static int leave_out_module_features(struct capture_plan *plan, struct error *err)
{
	const struct capture_options *options = plan->options;
	const char *option = options->cgroup	    ? "-G" :
			     options->off_cpu	    ? "--off-cpu" :
			     options->contexts	    ? "--contexts" :
			     options->slice_ns	    ? "--rotate" :
			     options->strobe_period ? "--strobe" :
			     options->max_stack > PERF_MAX_STACK && options->has_max_stack ?
						      "--max-stack above 64K" :
						      NULL;

	if (option)
		return fail(
			err, EOPNOTSUPP,
			"%s needs the module, and this would use perf_event_open: load pmcsample.ko, or leave that out",
			option);
	if (plan->tally_path)
		warnings_add(&plan->catalog->warnings, "there is no tally, which needs the module");
	plan->tally_path = NULL;
	plan->session_flags &= ~(SESSION_WAKEUPS | SESSION_WAITS | SESSION_TALLY | SESSION_TOTALS);
	return 0;
}

int perf_adapt_to_cpus(struct capture_plan *plan, struct error *err)
{
	struct stat namespace;

	if (leave_out_module_features(plan, err) < 0)
		return error_result(err);
	if (!stat("/proc/self/ns/pid", &namespace) && namespace.st_ino != INITIAL_PID_NAMESPACE)
		plan->session_flags |= SESSION_NESTED_PIDS;
	if (plan->session_flags & SESSION_NESTED_PIDS && plan->options->idle)
		return fail(
			err, EOPNOTSUPP,
			"--idle: inside a pid namespace, perf_event_open cannot tell the idle task from the tasks outside; run on the host");
	if (plan->session_flags & SESSION_NESTED_PIDS && plan->target.kind == TARGET_ALL)
		warnings_add(&plan->catalog->warnings,
			     "tasks outside this pid namespace are not profiled; run on the host");
	plan->session_flags |= perf_exec_tracepoint() ? SESSION_EXEC_READINGS : 0;
	plan->catalog->gaps =
		GAP_MODULE | (plan->session_flags & SESSION_EXEC_READINGS ? 0 : GAP_EXEC_READINGS);
	plan->backend_note = alloc_string("used perf_event_open; " MODULE_ADDS);
	return 0;
}

static int refuse_unprivileged(const char *what, int level, struct error *err)
{
	return fail(
		err, EACCES,
		"%s is beyond this user, as kernel.perf_event_paranoid is %ld: run as root, or first 'sudo sysctl kernel.perf_event_paranoid=%d'",
		what, paranoid_level(), level);
}

/* In user mode these would always count 0. */
static bool happens_in_kernel(const struct counter_spec *spec)
{
	const struct event_encoding *event = spec->events;

	return spec->flags & COUNTER_EXCLUDE_USER || counter_is_tracepoint(spec) ||
	       (event->type == PERF_TYPE_SOFTWARE &&
		(event->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		 event->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
		 event->config == PERF_COUNT_SW_CGROUP_SWITCHES));
}

static void remove_counter(counter_specs *specs, size_t index)
{
	free(specs->items[index].name);
	specs->count--;
	memmove(&specs->items[index], &specs->items[index + 1],
		(specs->count - index) * sizeof(*specs->items));
}

/* Each name says what is counted. A clock keeps its own, since it counts the kernel's time anyway. */
static int keep_to_user_code(counter_specs *specs, struct error *err)
{
	vec_for_each(spec, specs) {
		auto_free char *name = alloc_printf("'%s'", spec->name);

		if (spec->flags & COUNTER_EXCLUDE_KERNEL)
			continue;
		if (happens_in_kernel(spec))
			return refuse_unprivileged(name, 1, err);
		if (counter_is_clock(spec))
			continue;
		free(name);
		name = spec->name;
		spec->name = alloc_printf("%s%s", name, name[strlen(name) - 1] == '/' ? "u" : ":u");
		spec->flags |= COUNTER_EXCLUDE_KERNEL | COUNTER_EXCLUDE_HV;
	}
	for (size_t later = specs->count; later-- > 1;) {
		const char *name = specs->items[later].name;

		if (vec_any(spec, specs, spec < &specs->items[later] && !strcmp(spec->name, name)))
			remove_counter(specs, later);
	}
	return 0;
}

/* Without readings, only its own samples can say where a counter counted. */
static void make_riders_triggers(counter_specs *specs)
{
	const struct counter_spec *first = specs->items;

	vec_for_each(spec, specs) {
		if (spec->period)
			continue;
		spec->period =
			first->flags & COUNTER_FREQUENCY ? first->period : DEFAULT_FREQUENCY_HZ;
		spec->flags |= COUNTER_FREQUENCY;
	}
}

int perf_adapt_to_tasks(struct capture_plan *plan, struct error *err)
{
	const struct capture_options *options = plan->options;
	bool user_only = perf_access_probe() != ACCESS_TASKS;

	if (leave_out_module_features(plan, err) < 0 || perf_access_check(err) < 0)
		return error_result(err);
	if (plan->target.kind == TARGET_ALL || options->idle)
		return refuse_unprivileged(options->idle ? "--idle" : "measuring every task", 0,
					   err);
	if (user_only && keep_to_user_code(&plan->counters, err) < 0)
		return error_result(err);
	if (!options->counts_only)
		make_riders_triggers(&plan->counters);
	plan->session_flags |= user_only ? SESSION_USER_ONLY : 0;
	plan->catalog->gaps = GAP_MODULE | GAP_READINGS;
	plan->backend_note = alloc_printf(
		"used perf_event_open without privilege; root would add %sexact counts by thread, and " MODULE_ADDS,
		user_only ? "kernel code and " : "");
	return 0;
}
