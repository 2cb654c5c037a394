/* SPDX-License-Identifier: GPL-2.0 */
/* Task flags and scheduler tracepoints that differ between versions. */
#ifndef PMC_COMPAT_SCHED_H
#define PMC_COMPAT_SCHED_H

#include <linux/sched.h>
#include <linux/version.h>

#ifndef PF_USER_WORKER /* 6.4 */
#define PF_USER_WORKER 0
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 16, 0)
#define PMC_EXIT_PROBE_ARGS(task) struct task_struct *task
#else
#define PMC_EXIT_PROBE_ARGS(task) struct task_struct *task, bool group_dead
#endif

#endif
