/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_RAW_H
#define LIVE_RAW_H

/* Files of packets, for replaying a session without its backend. They hold stack memory. */

#include "live/worker.h"
#include "util/stream.h"

/* Returns the descriptor of a new raw file, with mode 0600, for worker_options.raw_fd. */
int raw_create(const char *path, const struct backend *backend, struct error *err);

/* Send the events of a raw file to @client, through the threads that a live session uses. */
int raw_replay(struct stream *stream, struct catalog *catalog, const struct capture_client *client,
	       struct error *err);

#endif
