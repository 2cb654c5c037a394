// SPDX-License-Identifier: GPL-2.0
/*
 * A PMU for any x86 kernel under emulation, where there is none. Its counters count nanoseconds in 32 bits, and
 * its overflows arrive as real NMIs: from a timer on another CPU, and so at any instruction; and
 * from the CPU itself in the middle of a read, and so inside pmcsample's probes.
 */
#include <linux/hrtimer.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/prandom.h>
#include <linux/version.h>
#include <asm/apic.h>
#include <asm/nmi.h>

#define MAX_SLOTS 8
#define TICK_NS 200000
#define WRAPS_AFTER_NS (20 * NSEC_PER_MSEC)
#define MAX_STEP_BACK_NS (100 * NSEC_PER_MSEC)
#define THROTTLED (~0ULL)
#define SYSCALL_ENTRY_BYTES 256

static unsigned int slots = 4;
module_param(slots, uint, 0644);
MODULE_PARM_DESC(slots, "counters a CPU");

static unsigned int throttle_at = 8;
module_param(throttle_at, uint, 0644);
MODULE_PARM_DESC(throttle_at, "overflows until an event is throttled; no tick resets the tally");

static bool uncore;
module_param(uncore, bool, 0444);
MODULE_PARM_DESC(uncore, "pose as a PMU that belongs to no task");

static bool host_only;
module_param(host_only, bool, 0444);
MODULE_PARM_DESC(host_only, "demand exclude_guest, as the driver of Apple's cores does");

static char *nmi_at;
module_param(nmi_at, charp, 0444);
MODULE_PARM_DESC(nmi_at, "a function at whose start any overflow that is due arrives");

/* Where the NMIs landed. The updates race, which the tests can bear. */
static unsigned long in_user, in_module, in_syscall_entry, with_irqs_off, at_function;
module_param(in_user, ulong, 0644);
module_param(in_module, ulong, 0644);
module_param(in_syscall_entry, ulong, 0644);
module_param(with_irqs_off, ulong, 0644);
module_param(at_function, ulong, 0644);

struct core {
	struct perf_event *events[MAX_SLOTS];
	u64 due_ns; /* of the next overflow; 0 for none */
	bool enabled;
	struct hrtimer tick;
	struct rnd_state random; /* get_random_u32() can sleep on RT, and the tick cannot */
};

static DEFINE_PER_CPU(struct core, cores);
static struct pmu test_pmu;
static unsigned long syscall_entry;
static int hotplug_state;

static void send_nmi(unsigned int cpu)
{
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
}

static bool is_due(const struct core *core)
{
	u64 due_ns = READ_ONCE(core->due_ns);

	return due_ns && due_ns <= ktime_get_mono_fast_ns();
}

static bool take_due_nmi(void)
{
	if (!is_due(this_cpu_ptr(&cores)))
		return false;
	send_nmi(smp_processor_id());
	return true;
}

static int reach_function(struct kprobe *probe, struct pt_regs *regs)
{
	at_function += take_due_nmi();
	return 0;
}

static struct kprobe function_probe = { .pre_handler = reach_function };

static u32 read_register(const struct perf_event *event)
{
	return ktime_get_mono_fast_ns() + event->hw.config;
}

/* As real drivers do it, with the gap in which an NMI sees a stale count. */
static void update(struct perf_event *event)
{
	struct hw_perf_event *hw = &event->hw;
	u32 before, now, delta;

	do {
		before = local64_read(&hw->prev_count);
		now = read_register(event);
		/* An NMI can see the fast clock step back. A real register never does. */
		if (before - now < MAX_STEP_BACK_NS)
			now = before;
	} while (local64_cmpxchg(&hw->prev_count, before, now) != before);

	if (!in_nmi())
		take_due_nmi();
	delta = now - before;
	local64_add(delta, &event->count);
	local64_sub(delta, &hw->period_left);
}

static void test_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, read_register(event));
	/* Orders prev_count before the state, after which handle_nmi() counts from it. */
	barrier();
	WRITE_ONCE(event->hw.state, 0);
	WRITE_ONCE(this_cpu_ptr(&cores)->due_ns, 1);
}

static void test_stop(struct perf_event *event, int flags)
{
	if (event->hw.state & PERF_HES_STOPPED)
		return;
	WRITE_ONCE(event->hw.state, PERF_HES_STOPPED | PERF_HES_UPTODATE);
	/* Orders the state before the last update, so that handle_nmi() leaves the event alone. */
	barrier();
	update(event);
}

static void test_read(struct perf_event *event)
{
	if (!(event->hw.state & PERF_HES_STOPPED))
		update(event);
}

static int test_add(struct perf_event *event, int flags)
{
	struct core *core = this_cpu_ptr(&cores);
	int slot;

	for (slot = 0; slot < min_t(unsigned int, slots, MAX_SLOTS); slot++) {
		if (core->events[slot])
			continue;
		event->hw.idx = slot;
		event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
		/* Orders the stopped state before the slot, where handle_nmi() finds the event. */
		barrier();
		WRITE_ONCE(core->events[slot], event);
		if (flags & PERF_EF_START)
			test_start(event, 0);
		return 0;
	}
	return -EAGAIN;
}

static void test_del(struct perf_event *event, int flags)
{
	test_stop(event, 0);
	WRITE_ONCE(this_cpu_ptr(&cores)->events[event->hw.idx], NULL);
}

static int test_event_init(struct perf_event *event)
{
	if (event->attr.type != test_pmu.type)
		return -ENOENT;
	if (host_only && !event->attr.exclude_guest)
		return -EOPNOTSUPP;

	/* Both the register and the 64-bit count wrap soon. */
	event->hw.config = (u32) - (ktime_get_mono_fast_ns() + WRAPS_AFTER_NS);
	local64_set(&event->count, -WRAPS_AFTER_NS);
	return 0;
}

/* perf_event_overflow() is not exported. This is the part of it that matters here. */
static void overflow(struct perf_event *event, struct pt_regs *regs)
{
	struct hw_perf_event *hw = &event->hw;
	bool throttled = ++hw->interrupts >= throttle_at;
	struct perf_sample_data data;

	perf_sample_data_init(&data, 0, hw->last_period);
	hw->last_period = hw->sample_period;
	local64_set(&hw->period_left, hw->sample_period);
	if (throttled)
		hw->interrupts = THROTTLED;
	event->overflow_handler(event, &data, regs);
	if (throttled)
		test_stop(event, 0);
}

static void note_landing(struct pt_regs *regs)
{
	in_user += user_mode(regs);
	in_module += regs->ip >= MODULES_VADDR && !within_module(regs->ip, THIS_MODULE);
	in_syscall_entry += regs->ip - syscall_entry < SYSCALL_ENTRY_BYTES;
	with_irqs_off += !(regs->flags & X86_EFLAGS_IF);
}

/* It claims every NMI: ours merge and arrive late, and the guest has no others. */
static int handle_nmi(unsigned int type, struct pt_regs *regs)
{
	struct core *core = this_cpu_ptr(&cores);
	struct perf_event *event;
	s64 soonest = S32_MAX;
	int slot;

	for (slot = 0; slot < MAX_SLOTS; slot++) {
		event = READ_ONCE(core->events[slot]);
		if (!event || READ_ONCE(event->hw.state))
			continue;
		update(event);
		if (!is_sampling_event(event))
			continue;
		if (local64_read(&event->hw.period_left) <= 0) {
			note_landing(regs);
			overflow(event, regs);
		}
		soonest = min_t(s64, soonest, local64_read(&event->hw.period_left));
	}
	WRITE_ONCE(core->due_ns, ktime_get_mono_fast_ns() + soonest);
	return NMI_HANDLED;
}

static void unthrottle(struct core *core)
{
	struct perf_event *event;
	int slot;

	for (slot = 0; slot < MAX_SLOTS; slot++) {
		event = core->events[slot];
		if (event && event->hw.interrupts == THROTTLED && event->hw.state) {
			event->hw.interrupts = 0;
			test_start(event, 0);
		}
	}
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct core *core = container_of(timer, struct core, tick);
	unsigned int cpu = cpumask_next(smp_processor_id(), cpu_online_mask);

	if (cpu >= nr_cpu_ids)
		cpu = cpumask_first(cpu_online_mask);
	if (READ_ONCE(per_cpu(cores, cpu).enabled) && is_due(&per_cpu(cores, cpu)))
		send_nmi(cpu);
	if (prandom_u32_state(&core->random) % 8 == 0)
		unthrottle(core);
	hrtimer_forward_now(timer, TICK_NS / 2 + prandom_u32_state(&core->random) % TICK_NS);
	return HRTIMER_RESTART;
}

static struct pmu test_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.event_init = test_event_init,
	.add = test_add,
	.del = test_del,
	.start = test_start,
	.stop = test_stop,
	.read = test_read,
};

/* A new pinned event makes perf take the others off CPU 0, and put them on again. */
static int reschedule(const char *text, const struct kernel_param *param)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = test_pmu.type, .pinned = 1 };
	struct perf_event *event = perf_event_create_kernel_counter(&attr, 0, NULL, NULL, NULL);

	return IS_ERR(event) ? PTR_ERR(event) : perf_event_release_kernel(event);
}
module_param_call(reschedule, reschedule, NULL, NULL, 0200);

static int start_core(unsigned int cpu)
{
	struct core *core = &per_cpu(cores, cpu);

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
	hrtimer_init(&core->tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	core->tick.function = tick;
#else
	hrtimer_setup(&core->tick, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
#endif
	prandom_seed_state(&core->random, cpu + 1);
	hrtimer_start(&core->tick, TICK_NS, HRTIMER_MODE_REL_PINNED_HARD);
	WRITE_ONCE(core->enabled, true);
	return 0;
}

static int stop_core(unsigned int cpu)
{
	WRITE_ONCE(per_cpu(cores, cpu).enabled, false);
	hrtimer_cancel(&per_cpu(cores, cpu).tick);
	return 0;
}

static void shut_down(void)
{
	if (function_probe.addr)
		unregister_kprobe(&function_probe);
	if (hotplug_state > 0)
		cpuhp_remove_state(hotplug_state);
	synchronize_rcu(); /* every CPU has run since, and so has taken its last NMI */
	unregister_nmi_handler(NMI_LOCAL, "testpmu");
}

static int __init testpmu_init(void)
{
	int result = register_nmi_handler(NMI_LOCAL, handle_nmi, 0, "testpmu");

	if (result)
		return result;
	if (uncore)
		test_pmu.task_ctx_nr = perf_invalid_context;
	syscall_entry = __rdmsr(MSR_LSTAR);
	hotplug_state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "testpmu", start_core, stop_core);
	result = min(hotplug_state, 0);
	function_probe.symbol_name = nmi_at;
	if (!result && nmi_at)
		result = register_kprobe(&function_probe);
	if (!result)
		result = perf_pmu_register(&test_pmu, "testpmu", -1);
	if (result)
		shut_down();
	return result;
}

static void __exit testpmu_exit(void)
{
	perf_pmu_unregister(&test_pmu);
	shut_down();
}

module_init(testpmu_init);
module_exit(testpmu_exit);

MODULE_DESCRIPTION("A PMU that raises NMIs, for pmcsample's tests");
MODULE_LICENSE("GPL");
