/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session is one run of the profiler: its configuration, target, counters and buffers. The
 * machine has at most one, and an open file of /dev/pmcsample owns it. SETUP creates it, START and
 * STOP bound the counting, and the file's release frees it, in whatever state it is.
 *
 * Everything here sleeps. Lock order: owner_lock in session.c, cpus.lock, then the hotplug lock.
 */
#ifndef PMC_SESSION_H
#define PMC_SESSION_H

#include "config.h"
#include "cpus.h"
#include "regions.h"
#include "target.h"

struct pmc_session {
	struct pmc_config config;
	struct pmc_target target;
	struct pmc_cpus cpus;
	struct pmc_regions regions;
};

/* Returns an ERR_PTR, and fills @error, on failure. */
struct pmc_session *pmc_session_new(const struct pmcsample_setup *setup,
				    struct pmcsample_error *error);

/* Stops the session first, if it is running. */
void pmc_session_free(struct pmc_session *session);

/* The pid of the session's owner as the caller knows it, or 0 if there is no session. */
u32 pmc_session_owner(void);

/* Keep sessions for the calling process, until pmc_session_unreserve() with the same @file. */
int pmc_session_reserve(const struct file *file);
void pmc_session_unreserve(const struct file *file);

/* Start, stop, pause, resume or read. Returns -EINVAL in the wrong state. */
int pmc_session_control(struct pmc_session *session, enum pmcsample_reason reason, u64 *time_ns);

int pmc_session_rotate(struct pmc_session *session, unsigned long set);
int pmc_session_add_process(struct pmc_session *session, unsigned long pid);

/* The caller zeroes @wide, and sets its status.cpu. */
int pmc_session_status(struct pmc_session *session, struct pmcsample_wide_status *wide);

#endif
