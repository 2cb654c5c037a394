/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef WORKLOAD_ERRAND_H
#define WORKLOAD_ERRAND_H

/*
 * A function that is called in a child process, so that this one stays small. A command that is
 * forked from a large process would count that process's memory in its own peak.
 */

#include "model/warnings.h"
#include "workload/supervisor.h"

/* Only what it returns, adds to @notes and sets in @err comes back. */
typedef int errand_function(void *argument, warning_vec *notes, struct error *err);

/*
 * Call @function in a child, pass the stop signals on to it, and wait. No other thread may be running.
 * Fails with EINTR if there has been such a signal.
 */
int errand_run(struct supervisor *supervisor, errand_function *function, void *argument,
	       warning_vec *notes, struct error *err);

#endif
