// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kernel.h>
#include <linux/workqueue.h>

#include "compat/fs.h"
#include "ratecap.h"

/* The kernel exports neither the variable nor its handler. */
#define CAP_PATH "/proc/sys/kernel/perf_event_max_sample_rate"

/* Returns 0 if it cannot be read. */
static u32 read_cap(void)
{
	struct file *file = pmc_open_as_init(CAP_PATH, O_RDONLY);
	char text[16] = "";
	loff_t position = 0;
	u32 value;

	if (IS_ERR(file))
		return 0;
	if (kernel_read(file, text, sizeof(text) - 1, &position) <= 0 ||
	    kstrtou32(text, 10, &value))
		value = 0;
	filp_close(file, NULL);
	return value;
}

static void write_cap(u32 value)
{
	struct file *file = pmc_open_as_init(CAP_PATH, O_WRONLY);
	loff_t position = 0;
	char text[16];

	if (IS_ERR(file))
		return;
	kernel_write(file, text, scnprintf(text, sizeof(text), "%u\n", value), &position);
	filp_close(file, NULL);
}

struct cap_work {
	struct work_struct work;
	struct pmc_rate_cap *cap;
};

static void save(struct work_struct *work)
{
	container_of(work, struct cap_work, work)->cap->before = read_cap();
}

static void restore(struct work_struct *work)
{
	struct pmc_rate_cap *cap = container_of(work, struct cap_work, work)->cap;

	cap->after = read_cap();
	if (!cap->after || cap->after >= cap->before)
		return;
	cap->lowered = cap->after;
	write_cap(cap->before);
	cap->after = read_cap();
	pr_info("kernel.perf_event_max_sample_rate fell from %u to %u in a session; now %u\n",
		cap->before, cap->lowered, cap->after);
}

/*
 * Run @function in a kernel worker, and wait. The calling task cannot be trusted to open the file:
 * it may be exiting, may not be root, and may have mounted anything on its /proc.
 */
static void run_in_worker(work_func_t function, struct pmc_rate_cap *cap)
{
	struct cap_work item = { .cap = cap };

	INIT_WORK_ONSTACK(&item.work, function);
	queue_work(system_unbound_wq, &item.work);
	flush_work(&item.work);
	destroy_work_on_stack(&item.work);
}

void pmc_rate_cap_save(struct pmc_rate_cap *cap)
{
	run_in_worker(save, cap);
}

void pmc_rate_cap_restore(struct pmc_rate_cap *cap)
{
	if (cap->before)
		run_in_worker(restore, cap);
}
