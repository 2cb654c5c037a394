/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_WORKER_H
#define LIVE_WORKER_H

/*
 * The thread that decodes packets and runs the sinks, so that draining never waits for a library or
 * a disk. The two threads share no lock. The catalog is the worker's from start to finish.
 */

#include "live/backend.h"

/* Where a capture's results go. The callbacks are optional. */
struct capture_client {
	struct sink *sink;

	/* Called on the worker's thread during a run, at least twice a second, and after it. */
	int (*tick)(void *argument, const struct progress *progress, struct error *err);

	/* Something to tell the user. Called between runs, on the caller's thread. */
	void (*note)(void *argument, const char *text);
	void *argument;

	/* Called on the worker's thread after each interval. 1 if the sink has dropped its mappings. */
	int (*wants_mappings)(void *argument, struct error *err);

	struct scouts *scouts; /* of the stack stage behind the sink, to unwind on more threads */
};

struct worker_options {
	struct catalog *catalog;
	const struct capture_client *client;
	int raw_fd; /* receives a copy of each packet; or -1 */
	bool live; /* the packets describe this machine now, so /proc can fill their gaps */
};

struct worker;

/* NULL with @err set. */
struct worker *worker_start(const struct backend *backend, const struct worker_options *options,
			    struct error *err);

/* Free the packets that the worker has finished with. Sending does this too. */
void worker_free_spent(struct worker *worker);

/* Hand over all of @packets, without blocking. */
void worker_send(struct worker *worker, struct packets *packets);

/* Bytes that were sent and that the worker has not come to yet. */
size_t worker_backlog(const struct worker *worker);

/* Once true, the worker discards what it is sent. */
bool worker_failed(const struct worker *worker);

/* Wait until all is decoded, and free the worker. Returns 1 if the last run had no END. */
int worker_finish(struct worker *worker, struct error *err);

#endif
