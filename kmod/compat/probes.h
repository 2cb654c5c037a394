/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Vendors backport interfaces, so a kernel's version does not tell which it has. Kbuild compiles
 * this file once, and the compiler reports each probe that fails under the name in its #line. Those
 * names are defined in the generated "lacks.h", from which the other headers here choose their code.
 */
#include <linux/cgroup.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <linux/uaccess.h>
#include <trace/events/lock.h>
#include <trace/events/sched.h>
#ifdef CONFIG_ARM64
#include <linux/perf/arm_pmu.h>
#endif

#define HAS_TYPE(expression, type) _Static_assert(__same_type(expression, type), "")
#define FIELD(type, name) (((type *)0)->name)
#define TASK struct task_struct *

#line 1 "PMC_LACKS_TASK___STATE" /* 5.14 */
HAS_TYPE(FIELD(struct task_struct, __state), unsigned int);

#line 1 "PMC_LACKS_SWITCH_PREV_STATE" /* 5.18 */
HAS_TYPE(check_trace_callback_type_sched_switch,
	 void(void(void *, bool, TASK, TASK, unsigned int)));

#line 1 "PMC_LACKS_CONTENTION" /* 5.19 */
HAS_TYPE(check_trace_callback_type_contention_begin, void(void(void *, void *, unsigned int)));

#line 1 "PMC_LACKS_CGROUP_ANCESTORS" /* 6.1 */
HAS_TYPE(FIELD(struct cgroup, ancestors[0]), struct cgroup *);

#line 1 "PMC_LACKS_VM_FLAGS_SET" /* 6.3 */
HAS_TYPE(vm_flags_set, void(struct vm_area_struct *, vm_flags_t));

#line 1 "PMC_LACKS_MODULE_MEM" /* 6.4 */
HAS_TYPE(FIELD(struct module, mem[0].base), void *);

#ifdef CONFIG_ARM64
#line 1 "PMC_LACKS_ARM_USER_ACCESS" /* 6.11 */
HAS_TYPE(user_access_begin, bool(const void __user *, size_t));

#line 1 "PMC_LACKS_ARM_PMU_CNTR_MASK" /* 6.12 */
HAS_TYPE(FIELD(struct arm_pmu, cntr_mask[0]), unsigned long);

#line 1 "PMC_LACKS_ARM_PMU_NUM_EVENTS" /* until 6.12 */
HAS_TYPE(FIELD(struct arm_pmu, num_events), int);
#endif

#line 1 "PMC_LACKS_PLAIN_PERF_ALLOW_KERNEL" /* 6.15 */
HAS_TYPE(perf_allow_kernel, int(void));

#line 1 "PMC_LACKS_EXIT_GROUP_DEAD" /* 6.16 */
HAS_TYPE(check_trace_callback_type_sched_process_exit, void(void(void *, TASK, bool)));
