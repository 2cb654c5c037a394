/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_PERF_GO_TARGET_H
#define LIVE_PERF_GO_TARGET_H

/*
 * The kernel's chain of user frame pointers leads from Go's system stack back to the goroutine. It
 * can make other programs' samples a fifth dearer, so it is asked for only where Go may run.
 */

#include "live/options.h"

/* Whether Go is running in the target, or one of the command's first words is or may start it. */
bool target_may_be_go(const struct capture_options *options);

#endif
