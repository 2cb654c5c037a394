/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_RECORDER_H
#define CMD_RECORDER_H

/* One session of record: a capture or a replay, through the unwinder and into a recording. */

#include "cmd/record_options.h"

/* Returns 1 if it wrote a run, else 0 or a failure. @result is always set. */
int recorder_run(const struct record_options *options, struct capture_result *result,
		 struct error *err);

#endif
