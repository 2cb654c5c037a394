// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/sched/task_stack.h>
#include <linux/vmalloc.h>

#include "borders.h"
#include "cpus.h"
#include "sampler.h"
#include "stream.h"

static enum cpuhp_state hotplug_state;

/*
 * The CPUs of the machine's one session, or NULL. It changes with hotplug excluded, so the hotplug
 * callbacks read it freely. Other readers rely on RCU.
 */
static struct pmc_cpus __rcu *attached_cpus;

struct pmc_cpu *pmc_cpus_recording(void)
{
	struct pmc_cpus *cpus = rcu_dereference_sched(attached_cpus);
	struct pmc_cpu *cpu;

	if (!cpus)
		return NULL;
	cpu = this_cpu_ptr(cpus->each);
	return cpu->recording ? cpu : NULL;
}

static bool is_online(const struct pmc_cpu *cpu)
{
	return READ_ONCE(cpu->generation) & 1;
}

static bool has_counters(const struct pmc_cpu *cpu)
{
	return is_online(cpu) && cpu->counters_generation == cpu->generation;
}

static void take_reading(struct pmc_cpu *cpu, enum pmcsample_reason reason)
{
	pmc_stream_begin(cpu, PMC_PRIORITY_STATE);
	cpu->paused = cpu->cpus->paused;
	if (cpu->measuring)
		pmc_stream_current(cpu, reason);
	pmc_stream_end(cpu);
}

static void start_measuring(struct pmc_cpu *cpu, enum pmcsample_reason reason)
{
	bool calibrates = cpu->saved_nests && !cpu->has_measured;

	if (cpu->saved_nests && !cpu->nest.thread)
		cpu->nest.thread = pmc_nest_guess(current, task_pt_regs(current));
	/* The trial borders are no target's work. */
	cpu->paused |= calibrates;
	pmc_stream_begin(cpu, PMC_PRIORITY_STATE);
	pmc_tally_start(cpu);
	pmc_counters_resume(&cpu->counters, cpu->buffer.time_ns);
	cpu->totals.time_ns = cpu->buffer.time_ns;
	cpu->has_measured = true;
	cpu->task = current;

	/*
	 * Set `measuring` afterwards, so that this record does not read the counters again: its
	 * values must be exactly those of the CPU's last reading, or 0 for its first.
	 */
	pmc_stream_current(cpu, reason);
	cpu->measuring = true;
	pmc_stream_end(cpu);
	if (calibrates) {
		pmc_borders_calibrate(cpu->cpus->each);
		take_reading(cpu, PMCSAMPLE_REASON_CHANGE);
	}
}

static void stop_measuring(struct pmc_cpu *cpu, enum pmcsample_reason reason)
{
	pmc_stream_begin(cpu,
			 reason == PMCSAMPLE_REASON_STOP ? PMC_PRIORITY_FINAL : PMC_PRIORITY_STATE);
	/* Nothing runs on an offline CPU, so its reading states the idle task. */
	if (reason == PMCSAMPLE_REASON_OFFLINE)
		cpu->task = NULL;
	if (cpu->measuring || (cpu->has_measured && reason == PMCSAMPLE_REASON_STOP))
		pmc_stream_current(cpu, reason);
	cpu->task = NULL;
	cpu->measuring = false;
	cpu->follows_contexts = false;
	cpu->follows_syscalls = false;
	cpu->recording = false;
	pmc_stream_end(cpu);
}

static void start_recording(struct pmc_cpu *cpu)
{
	cpu->paused = cpu->cpus->paused;
	cpu->recording = true;
}

struct broadcast {
	struct pmc_cpus *cpus;
	enum pmcsample_reason reason;
};

static void receive_broadcast(void *data)
{
	const struct broadcast *broadcast = data;
	struct pmc_cpu *cpu = this_cpu_ptr(broadcast->cpus->each);

	if (!is_online(cpu))
		return;
	if (broadcast->reason == PMCSAMPLE_REASON_START) {
		start_recording(cpu);
		if (has_counters(cpu))
			start_measuring(cpu, PMCSAMPLE_REASON_START);
	} else if (broadcast->reason == PMCSAMPLE_REASON_STOP) {
		stop_measuring(cpu, PMCSAMPLE_REASON_STOP);
	} else {
		take_reading(cpu, broadcast->reason);
	}
}

/* Call with hotplug excluded. */
static void broadcast_reading(struct pmc_cpus *cpus, enum pmcsample_reason reason)
{
	struct broadcast broadcast = { cpus, reason };
	bool measured_only = reason == PMCSAMPLE_REASON_REQUEST;
	struct pmc_cpu *cpu;
	unsigned int number;

	on_each_cpu_mask(measured_only ? cpus->config->cpus : cpu_online_mask, receive_broadcast,
			 &broadcast, true);
	if (reason != PMCSAMPLE_REASON_STOP)
		return;

	/*
	 * An offline CPU gets no IPI, so write its STOP reading from here. It needs one, because
	 * its OFFLINE reading may have been dropped from a full buffer.
	 */
	for_each_possible_cpu(number) {
		cpu = per_cpu_ptr(cpus->each, number);
		if (is_online(cpu) || !cpu->buffer.relay)
			continue;
		local_irq_disable();
		stop_measuring(cpu, PMCSAMPLE_REASON_STOP);
		local_irq_enable();
	}
}

void pmc_cpus_control(struct pmc_cpus *cpus, enum pmcsample_reason reason)
{
	cpus_read_lock();
	if (reason == PMCSAMPLE_REASON_START) {
		WRITE_ONCE(cpus->state, PMC_CPUS_RUNNING);
		cpus->start_ns = ktime_get_mono_fast_ns();
	} else if (reason != PMCSAMPLE_REASON_REQUEST) {
		cpus->paused = reason == PMCSAMPLE_REASON_PAUSE;
	}
	broadcast_reading(cpus, reason);
	cpus_read_unlock();
}

struct turn {
	struct pmc_cpu *cpu;
	unsigned int set;
};

static void receive_turn(void *data)
{
	const struct turn *turn = data;

	pmc_stream_begin(turn->cpu, PMC_PRIORITY_NORMAL);
	pmc_stream_turn(turn->cpu, turn->set);
	pmc_stream_end(turn->cpu);
}

/* Enabling an event sleeps, so the CPU runs on between the two readings, with no set. */
void pmc_cpus_rotate(struct pmc_cpus *cpus, unsigned int set)
{
	struct pmc_cpu *cpu;
	unsigned int number;

	cpus_read_lock();
	for_each_cpu_and(number, cpus->config->cpus, cpu_online_mask)
	{
		cpu = per_cpu_ptr(cpus->each, number);
		if (!cpu->measuring)
			continue;
		smp_call_function_single(number, receive_turn, &(struct turn){ cpu, 0 }, true);
		pmc_counters_load(&cpu->counters, set);
		smp_call_function_single(number, receive_turn, &(struct turn){ cpu, set }, true);
	}
	cpus_read_unlock();
}

void pmc_cpus_stop(struct pmc_cpus *cpus)
{
	cpus_read_lock();
	if (cpus->state == PMC_CPUS_RUNNING) {
		broadcast_reading(cpus, PMCSAMPLE_REASON_STOP);
		cpus->stop_ns = ktime_get_mono_fast_ns();
	}

	/*
	 * Orders each CPU's last commit before the new state, so that a collector that gets POLLHUP
	 * finds every record in its next drain. Pairs with the acquire in device_poll().
	 */
	smp_store_release(&cpus->state, PMC_CPUS_STOPPED);
	cpus_read_unlock();
}

/*
 * Open the counters, unless the CPU is offline or has them already. If hotplug intervenes, a
 * failure says nothing about the counters: forget it, and leave them to the next reopening.
 */
static int open_counters(struct pmc_cpu *cpu, struct pmcsample_error *error)
{
	unsigned int generation = READ_ONCE(cpu->generation);
	u32 invalid = cpu->counters.health.invalid;
	struct pmcsample_error detail;
	int result;

	if (!(generation & 1) || generation == cpu->counters_generation)
		return 0;
	result = pmc_counters_open(&cpu->counters, cpu->cpus->config, cpu->number,
				   pmc_sampler_overflow, &detail);
	if (READ_ONCE(cpu->generation) != generation) {
		cpu->counters.health.invalid = invalid;
		return 0;
	}
	cpu->counters_generation = generation;
	if (result)
		*error = detail;
	return result;
}

static void resume_after_hotplug(void *data)
{
	struct pmc_cpu *cpu = data;

	if (cpu->recording && !cpu->measuring && has_counters(cpu))
		start_measuring(cpu, PMCSAMPLE_REASON_ONLINE);
}

/*
 * This runs in a work item, not in the hotplug callback: creating or releasing a software event
 * flips a static key, which waits for the hotplug in progress.
 */
static void reopen_counters(struct work_struct *work)
{
	struct pmc_cpu *cpu = container_of(work, struct pmc_cpu, reopen);
	struct pmc_cpus *cpus = cpu->cpus;
	struct pmcsample_error ignored; /* a failure shows as an invalid counter */

	mutex_lock(&cpus->lock);
	if (cpus->state != PMC_CPUS_STOPPED) {
		open_counters(cpu, &ignored);
		smp_call_function_single(cpu->number, resume_after_hotplug, cpu, true);
	}
	mutex_unlock(&cpus->lock);
}

static int on_cpu_online(unsigned int number)
{
	struct pmc_cpus *cpus = rcu_dereference_protected(attached_cpus, true);
	struct pmc_cpu *cpu;

	if (!cpus)
		return 0;
	cpu = per_cpu_ptr(cpus->each, number);
	if (pmc_buffer_attach(&cpu->buffer, &cpus->channel, number))
		return -ENOMEM;

	local_irq_disable();
	WRITE_ONCE(cpu->generation, cpu->generation + 1);
	if (cpus->state == PMC_CPUS_RUNNING)
		start_recording(cpu);
	local_irq_enable();

	if (cpus->state == PMC_CPUS_RUNNING)
		pmc_channel_announce_cpu(&cpus->channel, number);
	if (cpumask_test_cpu(number, cpus->config->cpus))
		queue_work_on(number, system_highpri_wq, &cpu->reopen);
	return 0;
}

/* perf stops the events after this. We release them when the CPU returns, or at STOP. */
static int on_cpu_offline(unsigned int number)
{
	struct pmc_cpus *cpus = rcu_dereference_protected(attached_cpus, true);
	struct pmc_cpu *cpu;

	if (!cpus)
		return 0;
	cpu = per_cpu_ptr(cpus->each, number);

	local_irq_disable();
	if (cpu->recording)
		stop_measuring(cpu, PMCSAMPLE_REASON_OFFLINE);
	WRITE_ONCE(cpu->generation, cpu->generation + 1);
	local_irq_enable();
	return 0;
}

int pmc_cpus_register(void)
{
	int state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "pmcsample:online",
					      on_cpu_online, on_cpu_offline);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void pmc_cpus_unregister(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}

static void init_cpu(struct pmc_cpus *cpus, unsigned int number, struct pmc_regions *regions)
{
	const struct pmcsample_setup *setup = &cpus->config->setup;
	struct pmc_cpu *cpu = per_cpu_ptr(cpus->each, number);

	cpu->cpus = cpus;
	cpu->target = cpus->target;
	cpu->regions = regions;
	cpu->number = number;
	cpu->domain = PMC_DOMAIN_UNKNOWN;
	cpu->samples_blocking = setup->flags & PMCSAMPLE_SESSION_OFF_CPU;
	cpu->explains_waits = cpu->samples_blocking && setup->flags & PMCSAMPLE_SESSION_WAITS;
	cpu->saved_nests = cpus->saved_nests;
	cpu->sums_contexts = !pmc_config_has_trigger(cpus->config);
	cpu->sums_roles = setup->flags & PMCSAMPLE_SESSION_TOTALS;
	cpu->tallies = setup->flags & PMCSAMPLE_SESSION_TALLY;
	cpu->max_stack_bytes = setup->max_stack_bytes;
	cpu->counters.count = setup->nr_counters;
	cpu->reading_bytes = PMCSAMPLE_READING_BYTES(setup->nr_counters);
	INIT_WORK(&cpu->reopen, reopen_counters);
}

int pmc_cpus_init(struct pmc_cpus *cpus, const struct pmc_config *config, struct pmc_target *target,
		  struct pmc_regions *regions)
{
	unsigned int number;

	if (config->setup.flags & PMCSAMPLE_SESSION_CONTEXTS) {
		cpus->saved_nests = vzalloc(PID_MAX_LIMIT * sizeof(*cpus->saved_nests));
		if (!cpus->saved_nests)
			return -ENOMEM;
	}
	cpus->each = alloc_percpu(struct pmc_cpu);
	if (!cpus->each)
		return -ENOMEM;
	cpus->config = config;
	cpus->target = target;
	cpus->paused = config->setup.flags & PMCSAMPLE_SESSION_PAUSED;
	mutex_init(&cpus->lock);
	for_each_possible_cpu(number)
		init_cpu(cpus, number, regions);
	return 0;
}

void pmc_cpus_fini(struct pmc_cpus *cpus)
{
	vfree(cpus->saved_nests);
	if (!cpus->each)
		return;
	mutex_destroy(&cpus->lock);
	free_percpu(cpus->each);
}

/* Call with hotplug excluded. */
static int open_channel(struct pmc_cpus *cpus)
{
	struct pmc_cpu *cpu;
	unsigned int number;
	int result;

	result = pmc_channel_init(&cpus->channel, cpus->config->setup.buffer_bytes,
				  cpus->config->setup.flags & PMCSAMPLE_SESSION_HINTS);
	if (result)
		return result;
	for_each_possible_cpu(number)
		per_cpu_ptr(cpus->each, number)->chain.hints = cpus->channel.hints;
	for_each_online_cpu(number) {
		cpu = per_cpu_ptr(cpus->each, number);
		result = pmc_buffer_attach(&cpu->buffer, &cpus->channel, number);
		if (result)
			return result;
		cpu->generation = 1;
	}

	/*
	 * Orders the setting up of each struct pmc_cpu before the pointer, so that no reader finds
	 * one half built. Pairs with the dereference in pmc_cpus_recording().
	 */
	rcu_assign_pointer(attached_cpus, cpus);
	return 0;
}

int pmc_cpus_attach(struct pmc_cpus *cpus, struct pmcsample_error *error)
{
	unsigned int number;
	int result;

	cpus_read_lock();
	result = open_channel(cpus);
	cpus_read_unlock();

	for_each_cpu(number, cpus->config->cpus) {
		if (result)
			break;
		result = open_counters(per_cpu_ptr(cpus->each, number), error);
	}
	return result;
}

void pmc_cpus_detach(struct pmc_cpus *cpus)
{
	unsigned int number;

	cpus_read_lock();
	RCU_INIT_POINTER(attached_cpus, NULL);
	cpus_read_unlock();

	for_each_possible_cpu(number)
		pmc_counters_close(&per_cpu_ptr(cpus->each, number)->counters);
}

void pmc_cpus_flush(struct pmc_cpus *cpus)
{
	unsigned int number;

	for_each_possible_cpu(number)
		cancel_work_sync(&per_cpu_ptr(cpus->each, number)->reopen);
}

static void add_status(const struct pmc_cpu *cpu, struct pmcsample_wide_status *wide)
{
	struct pmcsample_status *status = &wide->status;
	const struct pmc_counters *counters = &cpu->counters;
	const struct pmc_cpu_stats *stats = &cpu->stats;
	unsigned int i;

	status->nr_measured += READ_ONCE(cpu->has_measured);
	for (i = 0; i < counters->count; i++)
		wide->totals[i] += READ_ONCE(counters->each[i].value);
	wide->health.invalid |= READ_ONCE(counters->health.invalid);
	wide->health.throttled |= READ_ONCE(counters->health.throttled);
	wide->health.absent |= READ_ONCE(counters->health.absent);
	wide->health.host_only |= READ_ONCE(counters->health.host_only);
	status->samples += READ_ONCE(stats->samples);
	status->switches += READ_ONCE(stats->switches);
	status->lost_records += READ_ONCE(stats->lost_records);
	status->shed_stacks += READ_ONCE(stats->shed_stacks);
	status->skipped_samples += READ_ONCE(stats->skipped_samples);
	status->stretched_periods += READ_ONCE(stats->stretched_periods);
	status->throttles += READ_ONCE(stats->throttles);
	status->dropped_marks += READ_ONCE(stats->dropped_marks);
}

void pmc_cpus_status(const struct pmc_cpus *cpus, struct pmcsample_wide_status *wide)
{
	struct pmcsample_status *status = &wide->status;
	unsigned int number;

	for_each_possible_cpu(number)
		if (status->cpu == PMCSAMPLE_ALL_CPUS || number == status->cpu)
			add_status(per_cpu_ptr(cpus->each, number), wide);
	memcpy(status->totals, wide->totals, sizeof(status->totals));
	status->health = pmc_narrow_health(wide->health);
	status->start_ns = cpus->start_ns;
	status->stop_ns = cpus->stop_ns;
}
