// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/moduleparam.h>
#include <linux/sched/clock.h>
#include <asm/nmi.h>
#include <asm/perf_event.h>

#include "core.h"
#include "nmi_timer.h"
#include "rates.h"

/* The bits of a select register that say what is counted, rather than when. */
#define CONFIG_BITS AMD64_RAW_EVENT_MASK

static unsigned int access_ns, interrupt_ns, skid_ns;
module_param(access_ns, uint, 0644);
MODULE_PARM_DESC(access_ns, "added to each register access");
module_param(interrupt_ns, uint, 0644);
MODULE_PARM_DESC(interrupt_ns, "added to each interrupt, before the driver runs");
module_param(skid_ns, uint, 0644);
MODULE_PARM_DESC(skid_ns, "from an overflow to its interrupt");

static DEFINE_PER_CPU(struct core, cores);
static int (*driver)(unsigned int type, struct pt_regs *regs);

static void spend(unsigned int ns)
{
	for (u64 end_ns = ns ? sched_clock() + ns : 0; end_ns && sched_clock() < end_ns;)
		barrier();
}

void core_pay_for_access(void)
{
	spend(access_ns);
}

/* A counter's bit in the global registers. */
static u64 global_bit(unsigned int index)
{
	return BIT_ULL(index < MAX_GENERAL ? index : INTEL_PMC_IDX_FIXED + index - MAX_GENERAL);
}

/* When @counter, which is running, next interrupts; or U64_MAX. */
static u64 interrupt_time(const struct core *core, const struct counter *counter)
{
	u64 thousandths =
		(COUNTER_MASK + 1 - counter->value) * NSEC_PER_USEC - counter->thousandths;

	if (!(counter->select & ARCH_PERFMON_EVENTSEL_INT))
		return U64_MAX;
	return core->time_ns + DIV_ROUND_UP(thousandths, counter->per_us) + skid_ns;
}

static void count_until(struct core *core, u64 time_ns)
{
	u64 elapsed_ns = time_ns - core->time_ns;

	for (unsigned int i = 0; i < ARRAY_SIZE(core->counters); i++) {
		struct counter *counter = &core->counters[i];
		u64 thousandths, value;

		if (!counter->per_us)
			continue;
		thousandths = counter->thousandths + counter->per_us * elapsed_ns;
		value = counter->value + thousandths / NSEC_PER_USEC;
		if (value > COUNTER_MASK) {
			core->overflows |= global_bit(i);
			if (!core->interrupt_due_ns && counter->select & ARCH_PERFMON_EVENTSEL_INT)
				core->interrupt_due_ns = interrupt_time(core, counter);
		}
		counter->value = value & COUNTER_MASK;
		counter->thousandths = thousandths % NSEC_PER_USEC;
	}
	if (core->mode == PMU_MODEL_USER && core->own_rates)
		core->own_rates->user_ns += elapsed_ns;
	core->time_ns = time_ns;
}

struct core *core_begin(void)
{
	unsigned long flags;
	struct core *core;

	local_irq_save(flags);
	core = this_cpu_ptr(&cores);
	WRITE_ONCE(core->is_busy, true);
	/* Orders the flag before every change, for handle_nmi() on this CPU. */
	barrier();
	core->irq_flags = flags;
	count_until(core, max(sched_clock(), core->time_ns));
	return core;
}

static u64 rate_now(const struct core *core, unsigned int index)
{
	bool in_user = core->mode == PMU_MODEL_USER;
	u64 select = core->counters[index].select;

	if (!(select & ARCH_PERFMON_EVENTSEL_ENABLE) || core->mode == PMU_MODEL_HALTED ||
	    !(select & (in_user ? ARCH_PERFMON_EVENTSEL_USR : ARCH_PERFMON_EVENTSEL_OS)) ||
	    (pmu_model_processor.version >= 2 && !(core->global_control & global_bit(index))))
		return 0;
	return rates_find(in_user ? core->own_rates : NULL, select & CONFIG_BITS);
}

/* Set each counter's rate. Returns when the next interrupt is due, or U64_MAX. */
static u64 plan(struct core *core)
{
	u64 due_ns = core->interrupt_due_ns ?: U64_MAX;

	for (unsigned int i = 0; i < ARRAY_SIZE(core->counters); i++) {
		struct counter *counter = &core->counters[i];

		counter->per_us = rate_now(core, i);
		if (counter->per_us)
			due_ns = min(due_ns, interrupt_time(core, counter));
	}
	return core->is_masked ? U64_MAX : due_ns;
}

void core_end(struct core *core)
{
	unsigned long flags = core->irq_flags;
	u64 due_ns = plan(core);

	if (!core->is_online || core->is_in_nmi)
		due_ns = U64_MAX;
	if (due_ns <= core->time_ns) {
		/* The host may run the timer late, but a driver counts on a prompt interrupt. */
		WRITE_ONCE(core->has_missed_nmi, true);
	} else if (due_ns < (core->timer_due_ns ?: U64_MAX)) {
		/* A timer that is too early stays: its NMI finds nothing, and sets it again. */
		core->timer_due_ns = due_ns;
		nmi_timer_set(due_ns - min(due_ns, sched_clock()));
	}
	/* Orders every change before the flag, for handle_nmi() on this CPU. */
	barrier();
	WRITE_ONCE(core->is_busy, false);
	if (READ_ONCE(core->has_missed_nmi)) {
		WRITE_ONCE(core->has_missed_nmi, false);
		nmi_timer_fire_now();
	}
	local_irq_restore(flags);
}

void pmu_model_enter(enum pmu_model_mode mode)
{
	struct core *core = core_begin();

	core->mode = mode;
	core->own_rates = mode == PMU_MODEL_USER ? rates_of_current() : NULL;
	core_end(core);
}

void arch_cpu_idle_exit(void)
{
	pmu_model_enter(PMU_MODEL_KERNEL);
}

/* It claims every NMI, since the timer's may be early, stale or doubled. */
static int handle_nmi(unsigned int type, struct pt_regs *regs)
{
	struct core *core = this_cpu_ptr(&cores);
	enum pmu_model_mode interrupted = core->mode;
	bool is_due;

	/* Hardware changes its registers at once, so the NMI waits until ours are whole. */
	if (READ_ONCE(core->is_busy)) {
		WRITE_ONCE(core->has_missed_nmi, true);
		return NMI_HANDLED;
	}
	core_begin();
	is_due = core->interrupt_due_ns && core->interrupt_due_ns <= core->time_ns &&
		 !core->is_masked;
	if (is_due) {
		core->interrupt_due_ns = 0;
		core->is_masked = pmu_model_processor.is_intel;
	}
	core->mode = PMU_MODEL_KERNEL;
	core->is_in_nmi = true;
	core_end(core);

	if (is_due) {
		spend(interrupt_ns);
		driver(type, regs);
	}

	core_begin();
	core->mode = interrupted;
	core->is_in_nmi = false;
	core->timer_due_ns = 0;
	core_end(core);
	return NMI_HANDLED;
}

int pmu_model_set_driver(int (*handler)(unsigned int type, struct pt_regs *regs))
{
	driver = handler;
	return 0;
}

static int start_core(unsigned int cpu)
{
	struct core *core = core_begin();

	nmi_timer_enable();
	core->timer_due_ns = 0;
	core->is_online = true;
	core_end(core);
	return 0;
}

/* An NMI would reset a CPU that is starting again, and has no handlers yet. */
static int stop_core(unsigned int cpu)
{
	struct core *core = core_begin();

	core->is_online = false;
	nmi_timer_disable();
	core_end(core);
	return 0;
}

static int __init core_init(void)
{
	int result = driver ? nmi_timer_init() : -ENODEV;

	if (!result)
		result = register_nmi_handler(NMI_LOCAL, handle_nmi, 0, "pmu_model");
	if (!result)
		result = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "pmu_model", start_core, stop_core);
	return min(result, 0);
}
core_initcall(core_init);
