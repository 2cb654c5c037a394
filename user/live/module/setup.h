/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MODULE_SETUP_H
#define LIVE_MODULE_SETUP_H

/* Asking the module for a session, and explaining a refusal. */

#include "live/backend.h"
#include "pmcsample.h"

/* @session's descriptor is the open device. -ENOSPC if a counter does not fit. */
int setup_session(struct session *session, const struct session_request *request, uint32_t features,
		  struct pmcsample_layout *layout, struct error *err);

int setup_fail_busy(uint32_t owner_pid, struct error *err);

#endif
