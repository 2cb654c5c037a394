// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "processor.h"
#include "rates.h"

#define MAX_THREADS 16
#define OTHER_EVENTS_PER_US 10

/* One cycle and one instruction a nanosecond. */
static const struct {
	u64 intel;
	u64 amd;
	u64 per_us;
} usual_rates[] = {
	{ 0x003c, 0x0076, 1000 }, /* cycles */
	{ 0x00c0, 0x00c0, 1000 }, /* instructions */
	{ 0x013c, 0x100000120, 1000 }, /* ref-cycles */
	{ 0x01a4, 0, 6000 }, /* top-down slots */
	{ 0x00c4, 0x00c2, 200 }, /* branches */
	{ 0x00c5, 0x00c3, 5 }, /* branch-misses */
	{ 0x4f2e, 0xff60, 20 }, /* cache-references */
	{ 0x412e, 0x0964, 2 }, /* cache-misses */
};

static struct thread {
	struct task_struct *task;
	struct pmu_model_rates rates;
} threads[MAX_THREADS];

struct pmu_model_rates *rates_of_current(void)
{
	for (size_t i = 0; i < MAX_THREADS; i++)
		if (READ_ONCE(threads[i].task) == current)
			return &threads[i].rates;
	return NULL;
}

u64 rates_find(const struct pmu_model_rates *own, u64 config)
{
	for (size_t i = 0; own && i < PMU_MODEL_MAX_RATES && own->each[i].config; i++)
		if (own->each[i].config == config)
			return own->each[i].per_us;
	for (size_t i = 0; config && i < ARRAY_SIZE(usual_rates); i++)
		if (config ==
		    (pmu_model_processor.is_intel ? usual_rates[i].intel : usual_rates[i].amd))
			return usual_rates[i].per_us;
	return OTHER_EVENTS_PER_US;
}

static int device_open(struct inode *inode, struct file *file)
{
	for (size_t i = 0; i < MAX_THREADS && !rates_of_current(); i++) {
		if (cmpxchg(&threads[i].task, NULL, current))
			continue;
		threads[i].rates = (struct pmu_model_rates){};
		file->private_data = &threads[i];
		return 0;
	}
	return -EBUSY;
}

static int device_release(struct inode *inode, struct file *file)
{
	struct thread *thread = file->private_data;

	WRITE_ONCE(thread->task, NULL);
	return 0;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long address)
{
	struct pmu_model_rates __user *argument = (void __user *)address;
	struct thread *thread = file->private_data;

	if (command != PMU_MODEL_SET_RATES)
		return -ENOTTY;
	if (thread->task != current)
		return -EPERM;
	if (copy_from_user(thread->rates.each, argument->each, sizeof(argument->each)))
		return -EFAULT;
	return put_user(xchg(&thread->rates.user_ns, 0), &argument->user_ns);
}

static const struct file_operations operations = {
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "pmu_model",
	.fops = &operations,
	.mode = 0666,
};
builtin_misc_device(device);
