/* SPDX-License-Identifier: GPL-2.0 */
/* Kbuild compiles this before all else, so that a kernel that will not do gives just one error. */
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 10, 0)
#error "this kernel is too old: pmcsample needs Linux 5.10 or later"
#elif !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "pmcsample supports x86-64 and arm64"
#elif !defined(CONFIG_PERF_EVENTS) || !defined(CONFIG_RELAY) || !defined(CONFIG_TRACEPOINTS) ||    \
	!defined(CONFIG_STACKTRACE)
#error "pmcsample needs CONFIG_PERF_EVENTS, CONFIG_RELAY, CONFIG_TRACEPOINTS and CONFIG_STACKTRACE"
#endif
