/* SPDX-License-Identifier: GPL-2.0 */
/* Task flags and scheduler tracepoints that differ between versions. */
#ifndef PMC_COMPAT_SCHED_H
#define PMC_COMPAT_SCHED_H

#include <linux/sched.h>

#include "lacks.h"

#ifndef PF_USER_WORKER /* 6.4 */
#define PF_USER_WORKER 0
#endif

#ifdef PMC_LACKS_TASK___STATE
#define pmc_task_state(task) READ_ONCE((task)->state)
#else
#define pmc_task_state(task) READ_ONCE((task)->__state)
#endif

#ifdef PMC_LACKS_SWITCH_PREV_STATE
#define PMC_SWITCH_PROBE_ARGS(prev, next) struct task_struct *prev, struct task_struct *next
#else
#define PMC_SWITCH_PROBE_ARGS(prev, next)                                                          \
	struct task_struct *prev, struct task_struct *next, unsigned int prev_state
#endif

#ifdef PMC_LACKS_EXIT_GROUP_DEAD
#define PMC_EXIT_PROBE_ARGS(task) struct task_struct *task
#else
#define PMC_EXIT_PROBE_ARGS(task) struct task_struct *task, bool group_dead
#endif

#endif
