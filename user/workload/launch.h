/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef WORKLOAD_LAUNCH_H
#define WORKLOAD_LAUNCH_H

/*
 * workload/ runs the user's command, and knows nothing of counters. Here a command is forked, held
 * until the caller is ready to measure, and ended with all that it started, which proc.h finds.
 * supervisor.h has the collector's own signals and priority, input.h gives each run its input,
 * and operations.h reads the output.
 */

#include <pwd.h>

#include "model/run.h"
#include "workload/proc.h"
#include "workload/supervisor.h"

#define STATUS_SIGNALLED 128 /* plus the signal, as in a shell */

/* Whom --user names, by name or number. Valid until the next look-up. NULL with @err set. */
const struct passwd *launch_find_user(const char *name, struct error *err);

struct launch_options {
	char *const *argv;
	const char *user; /* NULL: the caller */
	const id_vec *cpus; /* NULL or empty: the caller's */
	int stdin_fd; /* 0: the caller's */
	int stdout_fd;
	int stderr_fd;
	bool dies_with_us;
	bool keeps_peak_memory; /* without this, the peak is only an upper bound */
};

/* A zeroed one has no process. */
struct launch {
	pid_t pid;
	int exec_fd; /* readable once the exec has succeeded or failed; then -1 */
	bool exited;
	int status; /* as a shell gives it */
	struct peak_memory peak_memory; /* once it has exited */

	/* Private. */
	uint64_t *kb_before_exec; /* the child's size, in a page that it shares; or NULL */
	descendant_vec earlier; /* our descendants from before the fork, to be left alone */
};

/* Fork. No other thread may be running. */
int launch_prepare(struct launch *launch, const struct launch_options *options,
		   const struct supervisor *supervisor, struct error *err);

/* Let it exec. */
void launch_release(const struct launch *launch);

/* Wait for the outcome of the exec. */
int launch_confirm(struct launch *launch, struct error *err);

/* Collect the children that have exited, without waiting. True once the command has. */
bool launch_reap(struct launch *launch);

/* Wait for the command's exit, a stop signal, or @timeout_ns. True if it has exited. */
bool launch_wait(struct launch *launch, struct supervisor *supervisor, uint64_t timeout_ns);

/*
 * End the command and its descendants, but not the daemons among them: with the stop signal or else
 * SIGTERM, and after a grace period, or at another stop signal, with SIGKILL.
 */
void launch_end(struct launch *launch, struct supervisor *supervisor);

/* Add the command's descendants that still run to @out. */
void launch_survivors(const struct launch *launch, descendant_vec *out);

/* Kills a command that is still there. */
void launch_fini(struct launch *launch);

#endif
