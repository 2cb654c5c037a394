/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MACHINE_RATE_CAP_H
#define MACHINE_RATE_CAP_H

/*
 * When a PMU's interrupts are slow, the kernel lowers kernel.perf_event_max_sample_rate for the
 * whole machine, and never raises it again. Copying stacks is that slow.
 */

#include <stdint.h>

#define RATE_CAP_PATH "/proc/sys/kernel/perf_event_max_sample_rate"
#define RATE_CAP_REMEDY "sysctl kernel.perf_event_max_sample_rate=100000"

/* 0 if it is unknown. */
uint64_t rate_cap_read(void);

/* Raise it to @cap, if it is lower. That takes root, and "check" tells the others. */
void rate_cap_restore(uint64_t cap);

#endif
