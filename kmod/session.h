/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The machine's one session. Everything here sleeps.
 * Lock order: the lock on owning the session, session->lock, then the hotplug lock.
 */
#ifndef PMC_SESSION_H
#define PMC_SESSION_H

#include "config.h"
#include "cpus.h"
#include "ratecap.h"
#include "regions.h"
#include "target.h"

struct pmc_session {
	struct pmc_config config;
	struct pmc_target target;
	struct pmc_cpus cpus;
	struct pmc_rate_cap rate_cap; /* guarded by cpus.lock */
	struct pmc_regions regions;
};

/* Returns an ERR_PTR, and fills @error, on failure. */
struct pmc_session *pmc_session_new(const struct pmcsample_setup *setup,
				    struct pmcsample_error *error);

/* In any state. */
void pmc_session_free(struct pmc_session *session);

/* The pid of the session's owner as the caller knows it, or 0 if there is no session. */
u32 pmc_session_owner(void);

/* Start, stop, pause, resume or read. Returns -EINVAL in the wrong state. */
int pmc_session_control(struct pmc_session *session, enum pmcsample_reason reason, u64 *time_ns);

/* @status is zero but for its cpu. */
int pmc_session_status(struct pmc_session *session, struct pmcsample_status *status);

#endif
