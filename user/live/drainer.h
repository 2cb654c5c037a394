/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_DRAINER_H
#define LIVE_DRAINER_H

/*
 * Moves a session's records and the mappings to the worker, in rounds that each drain every buffer
 * once. A round never waits for the worker.
 */

#include "live/meter_reader.h"
#include "live/worker.h"

/* A zeroed one has no session. */
struct drainer {
	const struct backend *backend;
	struct session *session;
	struct worker *worker;
	bool held; /* set by the owner: keep what is drained, and send nothing yet */
	bool wants_sleepers;
	bool backlogged; /* the worker is so far behind that rounds are being skipped */
	uint64_t due_ns; /* of the next round */

	/* Private. */
	struct packets pending;
	struct meter_reader meters;
	size_t max_backlog;
	size_t room_to_defer; /* the bytes that may yet be drained before any is sent */
	uint64_t rest_ns;
	uint64_t longest_rest_ns;
	struct packet *end; /* once the totals are in it */
};

/* Open a session, start the worker, raise this thread's priority, and start counting. */
int drainer_start(struct drainer *drainer, const struct session_request *request,
		  const struct worker_options *worker, struct error *err);

/* Call at ->due_ns, and when the session's or the mappings' descriptor is readable. */
void drainer_round(struct drainer *drainer, uint64_t now_ns);

int drainer_set_paused(struct drainer *drainer, bool paused, struct error *err);

/* Take a reading on every CPU, and send all up to it as an interval. */
int drainer_end_interval(struct drainer *drainer, struct error *err);

/* Stop counting, and send what is left. */
int drainer_stop(struct drainer *drainer, warning_vec *notes, struct error *err);

/* Send @end with the totals, if stopping gave them. Close the session, and wait for the worker. */
int drainer_finish(struct drainer *drainer, const struct run_end *end, struct error *err);

/* Discards what has not been sent. */
void drainer_fini(struct drainer *drainer);

#endif
