/* SPDX-License-Identifier: GPL-2.0 */
/* perf's check of who may watch the kernel was exported in 6.12, and lost its argument in 6.15. */
#ifndef PMC_COMPAT_PERF_H
#define PMC_COMPAT_PERF_H

#include <linux/perf_event.h>

#include "lacks.h"

#ifndef PERF_HW_EVENT_MASK /* 5.13 */
#define PERF_HW_EVENT_MASK 0xffffffff
#endif

/* Asks the security modules. Where that cannot be done, they see only each counter's creation. */
static inline int pmc_perf_allow_kernel(void)
{
#if defined(PMC_LACKS_PERF_ALLOW_KERNEL_EXPORT)
	return 0;
#elif defined(PMC_LACKS_PLAIN_PERF_ALLOW_KERNEL)
	return perf_allow_kernel(
		&(struct perf_event_attr){ .size = sizeof(struct perf_event_attr) });
#else
	return perf_allow_kernel();
#endif
}

#endif
