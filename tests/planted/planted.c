// SPDX-License-Identifier: GPL-2.0
/*
 * A regression on demand. Each write to /dev/planted passes through a system call, a workqueue
 * and a timer's softirq, and a parameter for each says how many loops to waste there. Another
 * is for a part of the system call that has IRQs off, and one for an interrupt within the softirq.
 * Writers take turns by a mutex.
 */

#include <linux/completion.h>
#include <linux/fs.h>
#include <linux/irq_work.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

static unsigned long syscall_loops, workqueue_loops, softirq_loops, masked_loops, irq_loops;
module_param(syscall_loops, ulong, 0644);
module_param(workqueue_loops, ulong, 0644);
module_param(softirq_loops, ulong, 0644);
module_param(masked_loops, ulong, 0644);
module_param(irq_loops, ulong, 0644);

static DECLARE_COMPLETION(timer_fired);
static DEFINE_MUTEX(planted_lock);

/* Two instructions a loop. */
static __always_inline void waste(unsigned long loops)
{
	loops++;
#ifdef CONFIG_ARM64
	asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(loops) : : "cc");
#else
	asm volatile("1: dec %0; jnz 1b" : "+r"(loops) : : "cc");
#endif
}

static void planted_in_irq(struct irq_work *work)
{
	waste(irq_loops);
}

static DEFINE_IRQ_WORK(interrupt, planted_in_irq);

static void planted_in_softirq(struct timer_list *timer)
{
	if (irq_loops)
		irq_work_queue(&interrupt);
	waste(softirq_loops);
	complete(&timer_fired);
}

static void planted_in_workqueue(struct work_struct *work)
{
	waste(workqueue_loops);
}

static noinline void planted_in_masked(void)
{
	waste(masked_loops);
}

static DEFINE_TIMER(timer, planted_in_softirq);
static DECLARE_WORK(work, planted_in_workqueue);

static ssize_t planted_in_syscall(struct file *file, const char __user *data, size_t size,
				  loff_t *position)
{
	mutex_lock(&planted_lock);
	waste(syscall_loops);
	local_irq_disable();
	planted_in_masked();
	local_irq_enable();
	schedule_work(&work);
	flush_work(&work);
	/* The writer sleeps, so the timer interrupts an idle CPU. */
	mod_timer(&timer, jiffies + 1);
	wait_for_completion(&timer_fired);
	mutex_unlock(&planted_lock);
	return size;
}

static const struct file_operations planted_operations = {
	.owner = THIS_MODULE,
	.write = planted_in_syscall,
};

static struct miscdevice planted_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "planted",
	.fops = &planted_operations,
};
module_misc_device(planted_device);

MODULE_DESCRIPTION("Wastes instructions, for the tests of the kernel gate");
MODULE_LICENSE("GPL");
