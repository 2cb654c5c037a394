/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_RUN_H
#define LIVE_RUN_H

/* One run, from the fork to the totals. */

#include "live/capture.h"
#include "live/control.h"
#include "workload/launch.h"
#include "workload/operations.h"

struct run_request {
	struct session_request session; /* but for its flags and command */
	struct worker_options worker;
	struct supervisor *supervisor;
	struct control *control;
	int input_fd;
	const regex_t *pattern; /* of --ops-from; or NULL */
};

/* Returns 1 if the series may go on, else 0 or a failure. */
int run_once(const struct run_request *request, struct capture_result *result, struct error *err);

void client_note(const struct capture_client *client, const char *format, ...) printf_like(2, 3);

#endif
