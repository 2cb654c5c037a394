// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/refusals.h"

#include <linux/perf_event.h>

#include "machine/machine.h"

int refuse_no_fit(const struct capture_plan *plan, const struct counter_spec *spec, int cpu,
		  struct error *err)
{
	const char *watchdog = facts_get(&plan->catalog->facts, FACT_NMI_WATCHDOG);
	bool holds_one = watchdog && !strcmp(watchdog, "on");

	return fail(
		err, ENOSPC,
		"the PMU of CPU %d has no counter left for '%s': give fewer events, or use --rotate or 'stat --passes'%s",
		cpu, spec->name,
		holds_one ?
			". The NMI watchdog holds one; free it with 'sysctl kernel.nmi_watchdog=0'" :
			"");
}

int refuse_event(const struct capture_plan *plan, const struct counter_spec *spec, int cpu,
		 int code, struct error *err)
{
	if (!plan->pmus.core_count && !counter_is_software(spec) &&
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

int refuse_for_resources(int code, struct error *err)
{
	if (code == EMFILE)
		return fail(
			err, code,
			"the events take too many open files: raise 'ulimit -Hn', or load the module");
	if (code == EACCES)
		return fail(
			err, code,
			"this user may not watch that process, which is another's or forbids tracing: run as root");
	if (code == EPERM || code == ENOMEM)
		return fail(
			err, code,
			"cannot lock memory for the buffers: lower --buffer, or raise 'ulimit -l' or kernel.perf_event_mlock_kb");
	return fail(err, code, "perf_event_open fails: %s", strerror(code));
}
