// SPDX-License-Identifier: GPL-2.0
/*
 * pmcsample counts and samples for the pmccollect profiler. At each context switch, counter
 * overflow, exec and region mark it reads all of a CPU's counters, and appends a record to that
 * CPU's ring buffer. The collector, in user space, maps the buffers and drains them. Only one
 * thread runs between two readings, so each thread's totals are exact. include/pmcsample.h is the
 * interface, and defines the terms.
 *
 * Calls and includes point down this list:
 *
 *	device			/dev/pmcsample, and the module's entry points (this file)
 *	session			sets up and tears down the machine's one session
 *	probes, marks, unloads	write records for the scheduler, /dev/pmcmark and module unloads
 *	cpus			starts and stops the CPUs, and follows hotplug
 *	borders, waits		the probes of contexts, and those of wake-ups and locks
 *	sampler, stack		write a sample, and its copy of the user stack
 *	stream			writes records, and recovers from a full buffer
 *	tally			tells an emulator whose instructions it is counting
 *	cpu.h			one CPU's state, which consists of:
 *	  counters, period	  its perf events, and the periods of those that sample
 *	  strobe		  the short periods between the long ones
 *	  budget		  the limit on the time that their overflows take
 *	  nest, sums		  the contexts that it is in, and what each has counted
 *	  totals		  what each role has counted, if switches are not written
 *	  chain			  the frame records that let a copy leave out locals
 *	  buffer, channel	  its ring, and the memory that the collector maps
 *	config, target		what the collector asked for, and whose work is measured
 *
 * The other files serve these, and call none of them. Only a CPU itself writes to its buffer, with
 * IRQs off. The switch probe and the overflow handler take no lock and allocate nothing.
 */
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/kallsyms.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "compat/perf.h"
#include "marks.h"
#include "session.h"
#include "tracepoints.h"
#include "unloads.h"
#include "waits.h"

#define FEATURES                                                                                   \
	((IS_ENABLED(CONFIG_CGROUPS) ? PMCSAMPLE_FEATURE_CGROUPS : 0) | PMCSAMPLE_FEATURE_MARKS |  \
	 PMCSAMPLE_FEATURE_OFF_CPU | PMCSAMPLE_FEATURE_FREQUENCY | PMCSAMPLE_FEATURE_NAMES |       \
	 PMCSAMPLE_FEATURE_STRETCH_ALL | PMCSAMPLE_FEATURE_RESERVE | PMCSAMPLE_FEATURE_TALLY |     \
	 PMCSAMPLE_FEATURE_WIDE | PMCSAMPLE_FEATURE_SETS | PMCSAMPLE_FEATURE_STROBE |              \
	 PMCSAMPLE_FEATURE_CONTEXTS | PMCSAMPLE_FEATURE_WAITS | PMCSAMPLE_FEATURE_TRACEPOINTS |    \
	 PMCSAMPLE_FEATURE_PROCESSES | PMCSAMPLE_FEATURE_TOTALS | PMCSAMPLE_FEATURE_HINTS)

/* NULL before SETUP. Once set, it stays until the file is released, so no lock is needed. */
static struct pmc_session *file_session(struct file *file)
{
	/* Pairs with the release in set_up(), so that the session is seen fully built. */
	return smp_load_acquire(&file->private_data);
}

static int get_info(struct pmcsample_info __user *argument)
{
	struct pmcsample_info info = {
		.abi_version = PMCSAMPLE_ABI_VERSION,
		.features = FEATURES,
		.arch = PMC_ARCH,
		.nr_cpus = nr_cpu_ids,
		.nr_regs = PMC_NR_REGS,
		.owner_pid = pmc_session_owner(),
		.pac_mask = pmc_arch_pac_mask(),
	};

	return copy_to_user(argument, &info, sizeof(info)) ? -EFAULT : 0;
}

/* Asked at each use, since the policy may have changed since the file was opened. */
static int check_policy(void)
{
	return security_locked_down(LOCKDOWN_PERF) ?: pmc_perf_allow_kernel();
}

static struct pmc_session *new_session(const struct pmcsample_setup *setup,
				       struct pmcsample_error *error)
{
	int result = check_policy();

	if (result)
		return ERR_PTR(pmc_refuse(error, PMCSAMPLE_CAUSE_POLICY, -result));
	return pmc_session_new(setup, error);
}

static int set_up(struct file *file, struct pmcsample_setup __user *argument)
{
	struct pmcsample_error error = { .counter = -1, .cpu = -1 };
	struct pmcsample_layout layout = {};
	struct pmc_session *session = ERR_PTR(-EALREADY);
	struct pmcsample_setup *setup = memdup_user(argument, sizeof(*setup));

	if (IS_ERR(setup))
		return PTR_ERR(setup);

	/* If two threads race past this test, pmc_session_new() fails the second with EBUSY. */
	if (!file_session(file))
		session = new_session(setup, &error);
	kfree(setup);
	if (!IS_ERR(session)) {
		layout = session->cpus.channel.layout;

		/*
		 * Orders the stores that built the session before the pointer, which other threads
		 * follow without a lock. Pairs with the acquire in file_session().
		 */
		smp_store_release(&file->private_data, session);
	}
	if (copy_to_user(&argument->layout, &layout, sizeof(layout)) ||
	    copy_to_user(&argument->error, &error, sizeof(error)))
		return -EFAULT;
	return PTR_ERR_OR_ZERO(session);
}

static int control(struct file *file, enum pmcsample_reason reason, u64 __user *argument)
{
	struct pmc_session *session = file_session(file);
	u64 time_ns;
	int result;

	if (!session)
		return -EINVAL;
	result = pmc_session_control(session, reason, &time_ns);
	return result || !argument ? result : put_user(time_ns, argument);
}

/* The wide status begins with the narrow one, so @size tells which is wanted. */
static int get_status(struct file *file, struct pmcsample_status __user *argument, size_t size)
{
	struct pmc_session *session = file_session(file);
	struct pmcsample_wide_status wide = {};
	int result;

	if (!session)
		return -EINVAL;
	if (get_user(wide.status.cpu, &argument->cpu))
		return -EFAULT;
	result = pmc_session_status(session, &wide);
	if (!result && copy_to_user(argument, &wide, size))
		return -EFAULT;
	return result;
}

static int rotate(struct file *file, unsigned long set)
{
	struct pmc_session *session = file_session(file);

	return session ? pmc_session_rotate(session, set) : -EINVAL;
}

static int add_process(struct file *file, unsigned long pid)
{
	struct pmc_session *session = file_session(file);

	return session ? pmc_session_add_process(session, pid) : -EINVAL;
}

static int get_sleeper(struct file *file, struct pmcsample_sleeper __user *argument)
{
	struct pmc_session *session = file_session(file);
	struct pmcsample_sleeper *sleeper;
	int result;

	if (!session)
		return -EINVAL;
	sleeper = kzalloc(sizeof(*sleeper), GFP_KERNEL);
	if (!sleeper)
		return -ENOMEM;
	result = get_user(sleeper->header.tid, &argument->header.tid) ?:
			 pmc_waits_describe_sleeper(&session->target, &session->config, sleeper);
	if (!result && copy_to_user(argument, sleeper, sizeof(*sleeper)))
		result = -EFAULT;
	kfree(sleeper);
	return result;
}

static int name_address(struct pmcsample_name __user *argument)
{
	u64 address, time_ns;
	char *text;
	int result;

	if (!capable(CAP_SYSLOG) || check_policy())
		return -EPERM;
	if (get_user(address, &argument->address) || get_user(time_ns, &argument->time_ns))
		return -EFAULT;
	text = kzalloc(max_t(size_t, KSYM_SYMBOL_LEN, sizeof(argument->text)), GFP_KERNEL);
	if (!text)
		return -ENOMEM;

	/*
	 * Look up the name first, and check for an unload second. An unload is logged before other
	 * code can take the address, so if the name is the new code's, the check sees it.
	 */
	sprint_symbol(text, address);
	if (pmc_unloads_since(address, time_ns))
		snprintf(text, sizeof(argument->text), "0x%llx", address);

	/* sprint_symbol() uses @text as scratch space: clear what it left after the name. */
	text[sizeof(argument->text) - 1] = '\0';
	memset(text + strlen(text), 0, sizeof(argument->text) - strlen(text));
	result = copy_to_user(argument->text, text, sizeof(argument->text)) ? -EFAULT : 0;
	kfree(text);
	return result;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long address)
{
	void __user *argument = (void __user *)address;

	switch (command) {
	case PMCSAMPLE_GET_INFO:
		return get_info(argument);
	case PMCSAMPLE_SETUP:
		return set_up(file, argument);
	case PMCSAMPLE_START:
		return control(file, PMCSAMPLE_REASON_START, argument);
	case PMCSAMPLE_STOP:
		return control(file, PMCSAMPLE_REASON_STOP, argument);
	case PMCSAMPLE_PAUSE:
		return control(file, PMCSAMPLE_REASON_PAUSE, argument);
	case PMCSAMPLE_RESUME:
		return control(file, PMCSAMPLE_REASON_RESUME, argument);
	case PMCSAMPLE_READ:
		return control(file, PMCSAMPLE_REASON_REQUEST, argument);
	case PMCSAMPLE_GET_STATUS:
		return get_status(file, argument, sizeof(struct pmcsample_status));
	case PMCSAMPLE_GET_WIDE_STATUS:
		return get_status(file, argument, sizeof(struct pmcsample_wide_status));
	case PMCSAMPLE_ROTATE:
		return rotate(file, address);
	case PMCSAMPLE_ADD_PROCESS:
		return add_process(file, address);
	case PMCSAMPLE_GET_SLEEPER:
		return get_sleeper(file, argument);
	case PMCSAMPLE_NAME_ADDRESS:
		return name_address(argument);
	case PMCSAMPLE_RESERVE:
		return pmc_session_reserve(file);
	default:
		return -ENOTTY;
	}
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct pmc_session *session = file_session(file);

	return session ? pmc_channel_mmap(&session->cpus.channel, vma) : -EINVAL;
}

static __poll_t device_poll(struct file *file, poll_table *wait)
{
	struct pmc_session *session = file_session(file);
	__poll_t events;

	if (!session)
		return EPOLLERR;
	events = pmc_channel_poll(&session->cpus.channel, file, wait);

	/* Pairs with the release in pmc_cpus_stop(): POLLHUP implies that all is committed. */
	if (smp_load_acquire(&session->cpus.state) == PMC_CPUS_STOPPED)
		events |= EPOLLIN | EPOLLRDNORM | EPOLLHUP;
	return events;
}

static int device_open(struct inode *inode, struct file *file)
{
	if (!perfmon_capable())
		return -EPERM;
	file->private_data = NULL; /* misc_open() put the device there */
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	if (file->private_data)
		pmc_session_free(file->private_data);
	pmc_session_unreserve(file);
	return 0;
}

/* .owner keeps the module loaded while its probes and overflow handlers can run. */
static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = device_mmap,
	.poll = device_poll,
};

static ssize_t overflows_are_nmis_show(struct device *unused, struct device_attribute *attribute,
				       char *text)
{
	return sysfs_emit(text, "%d\n", pmc_arch_overflows_are_nmis());
}
static DEVICE_ATTR_RO(overflows_are_nmis);

static struct attribute *device_attrs[] = { &dev_attr_overflows_are_nmis.attr, NULL };
ATTRIBUTE_GROUPS(device);

/* The mode is open because device_open() checks: CAP_PERFMON is enough, without being root. */
static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "pmcsample",
	.fops = &device_operations,
	.groups = device_groups,
	.mode = 0666,
};

static int __init pmcsample_init(void)
{
	int result = pmc_tracepoints_find();

	if (result)
		return result;
	result = pmc_cpus_register();
	if (result)
		return result;
	result = pmc_marks_register();
	if (result)
		goto unregister_cpus;
	result = pmc_unloads_register();
	if (result)
		goto unregister_marks;
	result = misc_register(&device);
	if (result)
		goto unregister_unloads;
	return 0;

unregister_unloads:
	pmc_unloads_unregister();
unregister_marks:
	pmc_marks_unregister();
unregister_cpus:
	pmc_cpus_unregister();
	return result;
}

static void __exit pmcsample_exit(void)
{
	misc_deregister(&device);
	pmc_unloads_unregister();
	pmc_marks_unregister();
	pmc_cpus_unregister();
}

module_init(pmcsample_init);
module_exit(pmcsample_exit);

MODULE_DESCRIPTION("Counter readings and stack samples for pmccollect");
MODULE_LICENSE("GPL");
MODULE_VERSION("1.0.0"); /* the Makefile's VERSION; "pmccollect check" compares them */
