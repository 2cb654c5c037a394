/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_PERF_ACCESS_H
#define LIVE_PERF_ACCESS_H

/* What the kernel lets this process do, and what that makes of a plan. */

#include "live/plan.h"

#define PERF_MAX_STACK (64U << 10)

enum perf_access {
	ACCESS_NONE,
	ACCESS_USER_CODE, /* of our own tasks */
	ACCESS_TASKS, /* our own, in the kernel too */
	ACCESS_CPUS
};

/* With ACCESS_NONE, errno says why. */
enum perf_access perf_access_probe(void);

/* Fails, naming the setting, if the kernel allows nothing. */
int perf_access_check(struct error *err);

/* The id of the tracepoint at each exec, or 0 if tracefs does not show it. */
uint64_t perf_exec_tracepoint(void);

/* Each is a backend's adapt(). */
int perf_adapt_to_cpus(struct capture_plan *plan, struct error *err);
int perf_adapt_to_tasks(struct capture_plan *plan, struct error *err);

#endif
