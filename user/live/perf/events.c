// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * On a CPU, the group's leader samples each switch, and every sample reads the whole group. Events
 * that tasks inherit cannot do that before Linux 6.12, and never at a switch without privilege. There
 * the first counter leads, and tells of switches.
 */
#include "live/perf/events.h"

#include <inttypes.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <time.h>

#include "live/perf/access.h"
#include "live/refusals.h"
#include "machine/rate_cap.h"
#include "util/scope.h"

#define GLIMPSE_AFTER_NS 50000
#define WAKE_AT_ONE_IN 4 /* of a ring's bytes */

static struct perf_event_attr software_event(uint64_t config)
{
	return (struct perf_event_attr){ .size = sizeof(struct perf_event_attr),
					 .type = PERF_TYPE_SOFTWARE,
					 .config = config,
					 .use_clockid = 1,
					 .clockid = CLOCK_MONOTONIC };
}

static struct perf_event_attr part_event(const struct group_setup *setup, enum group_part part,
					 uint64_t config)
{
	struct perf_event_attr attr = software_event(config);

	attr.sample_type = setup->attrs.list.items[part].sample_type;
	attr.read_format = setup->attrs.list.items[part].read_format;
	attr.sample_id_all = 1;
	attr.inherit = !setup->follows_cpus;
	attr.exclude_kernel = !!(setup->flags & SESSION_USER_ONLY);
	return attr;
}

/*
 * Only a leader starts and stops: its members follow it. If a pinned group of a task lost the PMU, its
 * times would stop too, and nothing would show it.
 */
static void make_leader(struct perf_event_attr *attr, const struct group_setup *setup)
{
	attr->disabled = 1;
	attr->pinned = setup->follows_cpus;
	attr->enable_on_exec = setup->from_exec;
	attr->context_switch = setup->follows_cpus || !setup->plan->options->counts_only;
}

static struct perf_event_attr counter_event(const struct group_setup *setup, uint32_t slot,
					    uint32_t cpu)
{
	const struct counter_spec *spec = setup->specs[slot];
	const struct pmus *pmus = &setup->plan->pmus;
	struct event_encoding event =
		pmus_are_hybrid(pmus) ? counter_on_cpu(pmus, spec, cpu) : spec->events[0];
	struct perf_event_attr attr = part_event(setup, slot, PERF_COUNT_SW_DUMMY);

	/* Where the core lacks the event, a dummy keeps its slot. */
	if (event.type != TYPE_ABSENT) {
		attr.type = event.type;
		attr.config = event.config;
		attr.config1 = event.config1;
		attr.config2 = event.config2;
	}
	attr.exclude_user = !!(spec->flags & COUNTER_EXCLUDE_USER);
	attr.exclude_kernel |= !!(spec->flags & COUNTER_EXCLUDE_KERNEL);
	attr.exclude_hv = !!(spec->flags & COUNTER_EXCLUDE_HV);
	attr.exclude_guest = !!(spec->flags & COUNTER_EXCLUDE_GUEST);
	attr.exclude_host = !!(spec->flags & COUNTER_EXCLUDE_HOST);
	attr.exclude_idle = counter_is_clock(spec) && !(setup->flags & SESSION_IDLE);
	attr.sample_period = spec->period;
	attr.freq = !!(spec->flags & COUNTER_FREQUENCY);
	attr.sample_regs_user = setup->attrs.list.items[slot].user_registers;
	attr.sample_stack_user = setup->stack_bytes;
	attr.exclude_callchain_user = !setup->wants_user_chain;
	attr.exclude_callchain_kernel = attr.exclude_kernel;
	/* Some drivers refuse an event that only counts, if it asks for what samples have. */
	if (!spec->period)
		attr.sample_type &= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (!slot && !setup->follows_cpus)
		make_leader(&attr, setup);
	return attr;
}

static struct perf_event_attr exec_event(struct perf_event_attr attr)
{
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = perf_exec_tracepoint();
	attr.sample_period = 1;
	return attr;
}

/* Returns 0, or -1 with errno set. */
static int connect_part(const struct event_group *group, struct group_setup *setup,
			enum group_part part, int ring_fd)
{
	uint64_t id;

	if (group->fds[part] < 0 || ioctl(group->fds[part], PERF_EVENT_IOC_ID, &id) < 0)
		return -1;
	perf_attrs_add_id(&setup->attrs, part, id);
	return ring_fd < 0 ? 0 : ioctl(group->fds[part], PERF_EVENT_IOC_SET_OUTPUT, ring_fd);
}

static int open_switches(struct event_group *group, struct group_setup *setup, int cpu, int ring_fd)
{
	struct perf_event_attr attr =
		part_event(setup, PART_SWITCHES, PERF_COUNT_SW_CONTEXT_SWITCHES);

	attr.sample_period = 1;
	make_leader(&attr, setup);
	group->fds[PART_SWITCHES] = event_open(&attr, -1, cpu, -1);
	return connect_part(group, setup, PART_SWITCHES, ring_fd);
}

static int open_cpu_parts(struct event_group *group, struct group_setup *setup, int cpu,
			  int ring_fd)
{
	struct perf_event_attr attr = part_event(setup, PART_GLIMPSE, PERF_COUNT_SW_CPU_CLOCK);

	attr.sample_period = GLIMPSE_AFTER_NS;
	attr.disabled = 1;
	group->fds[PART_GLIMPSE] = event_open(&attr, -1, cpu, -1);
	if (connect_part(group, setup, PART_GLIMPSE, ring_fd) < 0)
		return -1;
	if (!(setup->flags & SESSION_EXEC_READINGS))
		return 0;
	attr = exec_event(part_event(setup, PART_EXECS, 0));
	group->fds[PART_EXECS] = event_open(&attr, -1, cpu, group->fds[PART_SWITCHES]);
	return connect_part(group, setup, PART_EXECS, ring_fd);
}

static int refuse_counter(const struct group_setup *setup, uint32_t slot, pid_t tid, int cpu,
			  struct error *err)
{
	const struct counter_spec *spec = setup->specs[slot];
	struct perf_event_attr attr = counter_event(setup, slot, cpu);
	int code = errno;
	auto_close int alone = event_open(&attr, tid, cpu, -1);

	if (alone >= 0)
		return refuse_no_fit(setup->plan, spec, cpu, err);
	if (code == EMFILE || code == ESRCH || (code == EACCES && tid > 0))
		return refuse_for_resources(code, err);
	if (code == EINVAL && attr.freq && spec->period > rate_cap_read())
		return fail(err, code,
			    "%" PRIu64 " Hz is above this kernel's limit of %" PRIu64
			    ": lower -F, or 'sudo " RATE_CAP_REMEDY "'",
			    spec->period, rate_cap_read());
	return refuse_event(setup->plan, spec, cpu, code, err);
}

static int leader_of(const struct event_group *group, const struct group_setup *setup)
{
	return group->fds[setup->follows_cpus ? PART_SWITCHES : 0];
}

int group_open(struct event_group *group, struct group_setup *setup, pid_t tid, uint32_t cpu,
	       struct group_outputs outputs, struct error *err)
{
	memset(group->fds, -1, sizeof(group->fds));
	if (setup->follows_cpus && open_switches(group, setup, (int)cpu, outputs.switches_fd) < 0)
		return refuse_for_resources(errno, err);
	for (uint32_t slot = 0; slot < setup->slot_count; slot++) {
		struct perf_event_attr attr = counter_event(setup, slot, cpu);

		group->fds[slot] = event_open(&attr, tid, (int)cpu, leader_of(group, setup));
		if (connect_part(group, setup, slot, outputs.samples_fd) < 0)
			return refuse_counter(setup, slot, tid, (int)cpu, err);
		if (attr.exclude_guest && !(setup->specs[slot]->flags & COUNTER_EXCLUDE_GUEST))
			setup->host_only_slots |= 1U << slot;
	}
	if (setup->follows_cpus && open_cpu_parts(group, setup, (int)cpu, outputs.switches_fd) < 0)
		return refuse_for_resources(errno, err);
	return 0;
}

void group_close(struct event_group *group)
{
	for (size_t part = 0; part < PART_COUNT; part++)
		release_fd(&group->fds[part]);
}

void group_enable(const struct event_group *group, const struct group_setup *setup)
{
	ioctl(leader_of(group, setup), PERF_EVENT_IOC_ENABLE, 0);
	if (setup->follows_cpus)
		ioctl(group->fds[PART_GLIMPSE], PERF_EVENT_IOC_REFRESH, 1);
}

void group_disable(const struct event_group *group, const struct group_setup *setup)
{
	ioctl(leader_of(group, setup), PERF_EVENT_IOC_DISABLE, 0);
}

static bool read_cpu(const struct event_group *group, uint32_t slot_count, struct own_reading *sum)
{
	struct {
		uint64_t count;
		uint64_t switches;
		uint64_t values[PERF_SLOTS + 1];
	} counts;

	/* A group that has lost the PMU reads as empty. A CPU that goes offline takes it apart. */
	if (read(group->fds[PART_SWITCHES], &counts, sizeof(counts)) <= 0 ||
	    counts.count <= slot_count)
		return false;
	for (uint32_t slot = 0; slot < slot_count; slot++)
		sum->values[slot] += counts.values[slot];
	return true;
}

/* One by one, since reading a group fails while a task that has inherited it exits. */
static bool read_tasks(const struct event_group *group, uint32_t slot_count,
		       struct own_reading *sum)
{
	struct {
		uint64_t value;
		uint64_t enabled_ns;
		uint64_t running_ns;
	} counter = { 0 };

	for (uint32_t slot = 0; slot < slot_count; slot++) {
		if (read(group->fds[slot], &counter, sizeof(counter)) <= 0)
			return false;
		sum->values[slot] += counter.value;
	}
	sum->busy_ns += counter.running_ns;
	sum->enabled_ns += counter.enabled_ns;
	return true;
}

bool group_read(const struct event_group *group, const struct group_setup *setup,
		struct own_reading *sum)
{
	return setup->follows_cpus ? read_cpu(group, setup->slot_count, sum) :
				     read_tasks(group, setup->slot_count, sum);
}

int group_open_ring_owner(const struct group_setup *setup, uint32_t cpu, size_t ring_size)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_DUMMY);

	attr.disabled = attr.exclude_kernel = attr.watermark = 1;
	attr.wakeup_watermark = ring_size / WAKE_AT_ONE_IN;
	return event_open(&attr, setup->follows_cpus ? -1 : 0, (int)cpu, -1);
}

int group_hold_tracepoint(void)
{
	struct perf_event_attr attr = exec_event(software_event(0));

	attr.disabled = 1;
	return attr.config ? event_open(&attr, -1, sched_getcpu(), -1) : -1;
}
