// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/string.h>
#include <linux/tracepoint.h>

#include "tracepoints.h"

/* An upper bound on an iterator's size. It can be loose: no caller is near one. */
#define ITERATOR_BYTES 512

#define VECTOR_NAMES(name, number) #name "_exit", #name "_entry",

/* clang-format off */
static const char *const names[] = {
	[PMC_TRACEPOINT_SWITCH] = "sched_switch",
	[PMC_TRACEPOINT_WAKEUP] = "sched_wakeup",
	[PMC_TRACEPOINT_WAKING] = "sched_waking",
	[PMC_TRACEPOINT_FORK] = "sched_process_fork",
	[PMC_TRACEPOINT_EXEC] = "sched_process_exec",
	[PMC_TRACEPOINT_EXIT] = "sched_process_exit",
	[PMC_TRACEPOINT_RENAME] = "task_rename",
	[PMC_TRACEPOINT_SYSCALL_EXIT] = "sys_exit",
	[PMC_TRACEPOINT_SYSCALL_ENTRY] = "sys_enter",
	[PMC_TRACEPOINT_SOFTIRQ_EXIT] = "softirq_exit",
	[PMC_TRACEPOINT_SOFTIRQ_ENTRY] = "softirq_entry",
	[PMC_TRACEPOINT_IRQ_EXIT] = "irq_handler_exit",
	[PMC_TRACEPOINT_IRQ_ENTRY] = "irq_handler_entry",
	[PMC_TRACEPOINT_ACQUIRE] = "contention_end",
	[PMC_TRACEPOINT_CONTEND] = "contention_begin",
	PMC_X86_VECTORS(VECTOR_NAMES)
};
/* clang-format on */
static_assert(ARRAY_SIZE(names) == PMC_NR_TRACEPOINTS);

static struct tracepoint *tracepoints[PMC_NR_TRACEPOINTS];
static void *attached[PMC_NR_TRACEPOINTS];

static void match_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	int i = match_string(names, PMC_NR_TRACEPOINTS, tracepoint->name);

	if (i >= 0)
		tracepoints[i] = tracepoint;
}

int pmc_tracepoints_find(void)
{
	unsigned int i;

	for_each_kernel_tracepoint(match_tracepoint, NULL);
	for (i = 0; i < PMC_TRACEPOINT_ACQUIRE; i++) {
		if (!tracepoints[i]) {
			pr_err("this kernel has no %s tracepoint\n", names[i]);
			return -ENODEV;
		}
	}
	return 0;
}

/*
 * perf's probes, which count tracepoints for us, have the default priority. So a switch is counted
 * for the thread that leaves, an entry or an exit within its own context, and an exec for the new program.
 */
static int priority_of(unsigned int tracepoint)
{
	bool is_first = tracepoint == PMC_TRACEPOINT_EXEC || strstr(names[tracepoint], "_ent");

	return TRACEPOINT_DEFAULT_PRIO + (is_first ? 1 : -1);
}

int pmc_tracepoints_attach(void *const probes[PMC_NR_TRACEPOINTS], void *data)
{
	unsigned int i;
	int result;

	for (i = 0; i < PMC_NR_TRACEPOINTS; i++) {
		if (!probes[i] || !tracepoints[i])
			continue;
		result = tracepoint_probe_register_prio(tracepoints[i], probes[i], data,
							priority_of(i));
		if (result)
			return result;
		attached[i] = probes[i];
	}
	return 0;
}

void pmc_tracepoints_detach(void *data)
{
	unsigned int i;

	for (i = 0; i < PMC_NR_TRACEPOINTS; i++) {
		if (attached[i])
			tracepoint_probe_unregister(tracepoints[i], attached[i], data);
		attached[i] = NULL;
	}
}

bool pmc_tracepoints_in_iterator(enum pmc_tracepoint tracepoint, unsigned long address)
{
	void *iterator = tracepoints[tracepoint]->iterator;

	return address - (unsigned long)iterator < ITERATOR_BYTES;
}
