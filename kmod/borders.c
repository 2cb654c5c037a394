// SPDX-License-Identifier: GPL-2.0
#include <linux/interrupt.h>
#include <asm/irq_regs.h>
#include <trace/events/irq.h>
#include <trace/events/syscalls.h>
#ifdef CONFIG_X86_64
#include <asm/irq_vectors.h>
#include <asm/trace/irq_vectors.h>
#endif

#include "borders.h"
#include "stream.h"

#define CALIBRATION_ROUNDS 6

#define FNV_BASIS 0xcbf29ce484222325ULL
#define FNV_PRIME 0x100000001b3ULL

/* Call with IRQs off, once the nest has changed. */
static __always_inline void cross(struct pmc_cpu *cpu, u64 context, bool enters)
{
	pmc_stream_begin(cpu, PMC_PRIORITY_NORMAL);
	if (cpu->sums_contexts || context & PMCSAMPLE_CONTEXT_IRQ) {
		pmc_stream_read_counters(cpu);
		pmc_stream_context(cpu, context, enters, 1);
	} else {
		pmc_stream_border(cpu, context, enters);
	}
	pmc_stream_end(cpu);
}

static void cross_to_innermost(struct pmc_cpu *cpu, bool enters)
{
	if (cpu->follows_contexts)
		cross(cpu, pmc_nest_innermost(&cpu->nest), enters);
}

/* The thread's context was a guess, and it has turned out to be running its own code. */
static noinline void correct_guess(struct pmc_cpu *cpu)
{
	/* Field by field, so that a sample in an NMI never finds a thread without a context. */
	cpu->nest.depth = 0;
	cpu->nest.softirq = 0;
	cpu->nest.thread = PMCSAMPLE_CONTEXT_USER;
	if (!cpu->follows_syscalls)
		return;
	pmc_stream_begin(cpu, PMC_PRIORITY_NORMAL);
	pmc_stream_restate_context(cpu, PMCSAMPLE_CONTEXT_USER, 0);
	pmc_stream_end(cpu);
}

static noinline void on_syscall_entry(void *data, struct pt_regs *regs, long number)
{
	u16 context = pmc_nest_syscall(current, number);
	struct pmc_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = pmc_probe_cpu(data);
	if (unlikely(cpu->nest.thread != PMCSAMPLE_CONTEXT_USER))
		correct_guess(cpu);
	cpu->nest.thread = context;
	if (cpu->follows_syscalls)
		cross(cpu, context, true);
	local_irq_restore(flags);
}

static noinline void on_syscall_exit(void *data, struct pt_regs *regs, long result)
{
	struct pmc_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = pmc_probe_cpu(data);
	cpu->nest.thread = PMCSAMPLE_CONTEXT_USER;
	if (cpu->follows_syscalls)
		cross(cpu, PMCSAMPLE_CONTEXT_USER, false);
	local_irq_restore(flags);
}

static void set_softirq(void *data, u16 context)
{
	struct pmc_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = pmc_probe_cpu(data);
	cpu->nest.softirq = context;
	cross_to_innermost(cpu, context);
	local_irq_restore(flags);
}

static void on_softirq_entry(void *data, unsigned int number)
{
	set_softirq(data, PMCSAMPLE_CONTEXT_SOFTIRQ + number);
}

static void on_softirq_exit(void *data, unsigned int number)
{
	set_softirq(data, 0);
}

/* By its text, since a driver may free a name and another driver get the same address. */
static u64 irq_context(const char *name)
{
	u64 hash = FNV_BASIS;

	while (*name)
		hash = (hash ^ *name++) * FNV_PRIME;
	return hash | PMCSAMPLE_CONTEXT_IRQ;
}

/* A pseudo-NMI passes these tracepoints too, and may have come into the middle of a record. */
static void enter_irq(void *data, const char *name)
{
	struct pt_regs *interrupted = get_irq_regs();
	struct pmc_cpu *cpu;
	unsigned long flags;

	if (in_nmi())
		return;
	local_irq_save(flags);
	cpu = pmc_probe_cpu(data);
	if (unlikely(cpu->nest.thread != PMCSAMPLE_CONTEXT_USER) && !cpu->nest.depth &&
	    interrupted && user_mode(interrupted))
		correct_guess(cpu);
	if (cpu->nest.depth < PMC_NESTED_IRQS) {
		cpu->nest.irqs[cpu->nest.depth] = irq_context(name);
		cpu->irq_names[cpu->nest.depth] = name;
	}
	/* Orders those stores before the depth, which a sample in an NMI goes by. */
	barrier();
	cpu->nest.depth++;
	cross_to_innermost(cpu, true);
	local_irq_restore(flags);
}

static void exit_irq(void *data)
{
	struct pmc_cpu *cpu;
	unsigned long flags;

	if (in_nmi())
		return;
	local_irq_save(flags);
	cpu = pmc_probe_cpu(data);
	if (cpu->nest.depth) {
		cpu->nest.depth--;
		cross_to_innermost(cpu, false);
	}
	local_irq_restore(flags);
}

static void on_irq_entry(void *data, int irq, struct irqaction *action)
{
	enter_irq(data, action->name ?: "");
}

static void on_irq_exit(void *data, int irq, struct irqaction *action, int result)
{
	exit_irq(data);
}

#ifdef CONFIG_X86_64
/* The CPU's own interrupts have no irqaction. The names are those of their tracepoints. */
static void on_vector_entry(void *data, int vector)
{
	switch (vector) {
#define NAME_VECTOR(name, number)                                                                  \
	case number:                                                                               \
		return enter_irq(data, #name);
		PMC_X86_VECTORS(NAME_VECTOR)
	default:
		return enter_irq(data, "");
	}
}

static void on_vector_exit(void *data, int vector)
{
	exit_irq(data);
}

static void list_vectors(void *probes[PMC_NR_TRACEPOINTS])
{
	unsigned int i;

	check_trace_callback_type_local_timer_entry(on_vector_entry);
	check_trace_callback_type_local_timer_exit(on_vector_exit);
	for (i = PMC_TRACEPOINT_VECTORS; i < PMC_NR_TRACEPOINTS; i += 2) {
		probes[i] = on_vector_exit;
		probes[i + 1] = on_vector_entry;
	}
}
#else
static void list_vectors(void *probes[PMC_NR_TRACEPOINTS])
{
}
#endif

void pmc_borders_list(void *probes[PMC_NR_TRACEPOINTS])
{
	/* These generate no code. They fail the build if a probe's prototype is wrong. */
	check_trace_callback_type_sys_enter(on_syscall_entry);
	check_trace_callback_type_sys_exit(on_syscall_exit);
	check_trace_callback_type_softirq_entry(on_softirq_entry);
	check_trace_callback_type_softirq_exit(on_softirq_exit);
	check_trace_callback_type_irq_handler_entry(on_irq_entry);
	check_trace_callback_type_irq_handler_exit(on_irq_exit);

	probes[PMC_TRACEPOINT_SYSCALL_ENTRY] = on_syscall_entry;
	probes[PMC_TRACEPOINT_SYSCALL_EXIT] = on_syscall_exit;
	probes[PMC_TRACEPOINT_SOFTIRQ_ENTRY] = on_softirq_entry;
	probes[PMC_TRACEPOINT_SOFTIRQ_EXIT] = on_softirq_exit;
	probes[PMC_TRACEPOINT_IRQ_ENTRY] = on_irq_entry;
	probes[PMC_TRACEPOINT_IRQ_EXIT] = on_irq_exit;
	list_vectors(probes);
}

/* The least of several rounds, since the first finds cold caches, and an NMI may come into any. */
static void measure_borders(struct pmc_cpu *cpu, void *data, u64 *least)
{
	const struct pmc_counters *counters = &cpu->counters;
	u64 before[PMC_MAX_COUNTERS];
	unsigned int round, i;

	memset(least, 0xff, counters->count * sizeof(*least));
	on_syscall_exit(data, NULL, 0);
	for (round = 0; round < CALIBRATION_ROUNDS; round++) {
		on_syscall_entry(data, NULL, -1);
		for (i = 0; i < counters->count; i++)
			before[i] = counters->each[i].value;
		for (i = 0; i < PMCSAMPLE_OVERHEAD_BORDERS / 2; i++) {
			on_syscall_exit(data, NULL, 0);
			on_syscall_entry(data, NULL, -1);
		}
		for (i = 0; i < counters->count; i++)
			least[i] = min(least[i], counters->each[i].value - before[i]);
		on_syscall_exit(data, NULL, 0);
	}
}

void pmc_borders_calibrate(struct pmc_cpu __percpu *each)
{
	struct pmc_cpu *cpu = this_cpu_ptr(each);
	size_t bytes = cpu->counters.count * sizeof(u64);
	struct pmcsample_overhead *record;
	u16 thread = cpu->nest.thread;
	u64 least[PMC_MAX_COUNTERS];

	cpu->follows_syscalls = true;
	measure_borders(cpu, (void __force *)each, least);
	cpu->follows_syscalls = false;
	cpu->nest.thread = thread;

	pmc_stream_begin(cpu, PMC_PRIORITY_STATE);
	record = pmc_stream_record(cpu, PMCSAMPLE_RECORD_OVERHEAD, 0, sizeof(*record) + bytes, 0);
	if (record)
		memcpy(record->values, least, bytes);
	pmc_stream_end(cpu);
}
