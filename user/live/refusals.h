/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_REFUSALS_H
#define LIVE_REFUSALS_H

/* The kernel's refusals in words, whichever backend met them. Each returns the failure. */

#include "live/plan.h"

#define NOTE_HOST_ONLY "'%s' leaves out KVM guests, as this PMU's driver demands: add :H to say so"

/* The PMU of @cpu has no room for @spec: -ENOSPC. */
int refuse_no_fit(const struct capture_plan *plan, const struct counter_spec *spec, int cpu,
		  struct error *err);

/* @spec failed with the errno value @code, even on its own. */
int refuse_event(const struct capture_plan *plan, const struct counter_spec *spec, int cpu,
		 int code, struct error *err);

/* An event that counts nothing failed with @code, or its buffer did. */
int refuse_for_resources(int code, struct error *err);

#endif
