/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_TARGET_H
#define LIVE_TARGET_H

/* Whom and where to measure. */

#include "live/options.h"
#include "live/packet.h"
#include "util/error.h"

struct target {
	enum target_kind kind;
	int fd; /* of a cgroup's folder or of a process; or -1 */
};

/* Check the target and each list of CPUs in @options. The caller closes ->fd. */
int target_resolve(struct target *target, const struct capture_options *options, struct error *err);

#endif
