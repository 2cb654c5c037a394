/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_TARGET_H
#define LIVE_TARGET_H

/* Whom and where to measure. */

#include "live/options.h"
#include "live/packet.h"
#include "util/error.h"

struct target {
	enum target_kind kind;
	vec_of(int) fds; /* of a cgroup's folder, or of each process */
};

/* Check the target and each list of CPUs in @options. It needs target_fini() whatever the result. */
int target_resolve(struct target *target, const struct capture_options *options, struct error *err);
void target_fini(struct target *target);

/* Readable once one of its processes has exited; -1 when all have, or if it has none. */
int target_living_process(const struct target *target);

#endif
