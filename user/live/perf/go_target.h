/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_PERF_GO_TARGET_H
#define LIVE_PERF_GO_TARGET_H

/*
 * The kernel's chain of user frame pointers leads from Go's system stack back to the goroutine. It
 * would make other programs' samples dearer for nothing, so it is asked for only where Go is expected.
 */

#include "live/options.h"

/* Whether a process of -p runs a Go program, or one of the command's first words names one. */
bool target_may_be_go(const struct capture_options *options);

#endif
