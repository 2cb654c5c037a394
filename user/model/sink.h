/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_SINK_H
#define MODEL_SINK_H

/* A stage that takes events. */

#include "model/event.h"

struct sink {
	int (*take)(struct sink *sink, struct event *event, struct error *err);
};

static inline int sink_take(struct sink *sink, struct event *event, struct error *err)
{
	return sink->take(sink, event, err);
}

#endif
