/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_PERF_SESSION_H
#define LIVE_PERF_SESSION_H

/*
 * The backends on perf_event_open, for machines without the module. One follows whole CPUs, and has
 * a reading at each sample and switch. The other needs no privilege: tasks inherit its events, and it
 * has only samples and totals.
 *
 * access.c finds out which is allowed. session.c drives the events (events.c) and their rings
 * (buffers.c), and yields packets (format.h). decode.c makes events of those, with decode_cpus.c or
 * decode_tasks.c.
 */

#include "live/backend.h"

extern const struct backend perf_cpus_backend;
extern const struct backend perf_tasks_backend;

/* The better one that the kernel allows; or the second, to explain the refusal. */
const struct backend *perf_backend_choose(void);

#endif
