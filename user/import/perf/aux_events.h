/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_AUX_EVENTS_H
#define IMPORT_PERF_AUX_EVENTS_H

/* Merges what the AUX streams hold into the events of the other records, by time. */

#include "import/perf/aux_decoder.h"
#include "import/perf/emitter.h"
#include "util/heap.h"

#define SPE_COUNTER_COUNT 11

/* A zeroed one has no streams. */
struct aux_events {
	struct perf_emitter *emitter;
	const struct aux_index *index;
	struct aux_decoder *decoders; /* one a stream; NULL if nothing is to be decoded */
	struct heap pending; /* decoders, by the time of their current item */
	int counters[SPE_COUNTER_COUNT];
};

/* @emitter and @index must outlive @events, which needs aux_events_fini() even on failure. */
int aux_events_init(struct aux_events *events, struct perf_emitter *emitter,
		    const struct aux_index *index, struct error *err);
void aux_events_fini(struct aux_events *events);

/* Send all that is earlier than @time_ns; with TIME_UNKNOWN, all that is left. */
int aux_events_send_before(struct aux_events *events, uint64_t time_ns, struct error *err);

/* Send the rest, and warn of what was lost or left undecoded. */
int aux_events_finish(struct aux_events *events, struct error *err);

#endif
