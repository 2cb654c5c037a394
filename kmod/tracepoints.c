// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/string.h>
#include <linux/tracepoint.h>

#include "tracepoints.h"

/* An upper bound on the iterator's size. It can be loose: the scheduler is in another section. */
#define ITERATOR_BYTES 512

static const char *const names[PMC_NR_TRACEPOINTS] = {
	[PMC_TRACEPOINT_SWITCH] = "sched_switch",     [PMC_TRACEPOINT_WAKEUP] = "sched_wakeup",
	[PMC_TRACEPOINT_FORK] = "sched_process_fork", [PMC_TRACEPOINT_EXEC] = "sched_process_exec",
	[PMC_TRACEPOINT_EXIT] = "sched_process_exit", [PMC_TRACEPOINT_RENAME] = "task_rename",
};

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
	for (i = 0; i < PMC_NR_TRACEPOINTS; i++) {
		if (!tracepoints[i]) {
			pr_err("this kernel has no %s tracepoint\n", names[i]);
			return -ENODEV;
		}
	}
	return 0;
}

int pmc_tracepoints_attach(void *const probes[PMC_NR_TRACEPOINTS], void *data)
{
	unsigned int i;
	int result;

	for (i = 0; i < PMC_NR_TRACEPOINTS; i++) {
		if (!probes[i])
			continue;
		result = tracepoint_probe_register(tracepoints[i], probes[i], data);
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

bool pmc_tracepoints_in_switch_iterator(unsigned long address)
{
	void *iterator = tracepoints[PMC_TRACEPOINT_SWITCH]->iterator;

	return address - (unsigned long)iterator < ITERATOR_BYTES;
}
