/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_SINK_H
#define MODEL_SINK_H

/*
 * Every source pushes events, in time order, through a chain of sinks:
 *
 *	source -> unwinder -> writer			(record)
 *	source -> unwinder -> tagger -> analysis	(every reader, and stat)
 *
 * Events travel in batches, so that a stage's cost for each call is shared. Each stage finishes a
 * batch before the next starts on it, so a stage finds the catalog as it is after the batch's last
 * event. That is why only samples, switches, wake-ups and contexts may share a batch: any other can
 * change a thread or a run, and travels alone. So does an event whose stack is still raw, which lets
 * the unwinder pass a batch on without looking into it. A region mark changes its thread only in the
 * tagger, so it may share a batch until then.
 */

#include "model/event.h"

/* A stage. It may change the events before passing them on. Returns 0 or a failure. */
struct sink {
	int (*take)(struct sink *sink, struct event *events, size_t count, struct error *err);
};

#define for_each_event(event, events, count)                                                       \
	for (struct event * (event) = (events); (event) < (events) + (count); (event)++)

static inline int sink_take(struct sink *sink, struct event *events, size_t count,
			    struct error *err)
{
	return sink->take(sink, events, count, err);
}

static inline bool event_may_share_batch(const struct event *event)
{
	return event->type == EVENT_SAMPLE || event->type == EVENT_SWITCH ||
	       event->type == EVENT_WAKEUP || event->type == EVENT_CONTEXT;
}

#define BATCH_EVENTS 64

/* A source's events that have not gone to its sink yet. What they point to must still be valid. */
struct batch {
	struct sink *sink;
	size_t count;
	struct event events[BATCH_EVENTS];
};

static inline int batch_flush(struct batch *batch, struct error *err)
{
	size_t count = batch->count;

	batch->count = 0;
	return count ? sink_take(batch->sink, batch->events, count, err) : 0;
}

/* Add the event that the caller has written at ->events[->count]. */
static inline int batch_commit(struct batch *batch, struct error *err)
{
	return likely(++batch->count < BATCH_EVENTS) ? 0 : batch_flush(batch, err);
}

/* Send what is waiting, and then @event alone. */
static inline int batch_send(struct batch *batch, struct event *event, struct error *err)
{
	return batch_flush(batch, err) < 0 ? error_result(err) :
					     sink_take(batch->sink, event, 1, err);
}

#endif
