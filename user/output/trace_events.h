/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_TRACE_EVENTS_H
#define OUTPUT_TRACE_EVENTS_H

/* The syntax of the Trace Event format. Nothing is written before the first event. */

#include "output/json.h"

/* The format has only processes and threads, so these stand in, far above any real pid. */
#define CPUS_PID 2000000000
#define DOMAINS_PID 2000100000
#define RATES_PID 2000200000
#define METERS_PID 2000300000

struct trace_track {
	int64_t pid;
	int64_t tid;
};

/* Zero it, and set json.out. */
struct trace_events {
	struct json json;
	bool begun;
	uint64_t arrows;
};

/* These two leave the event's arguments open: add any to ->json, then call trace_end_event(). */
void trace_begin_slice(struct trace_events *events, struct trace_track track, const char *category,
		       const char *name, uint64_t start_ns, uint64_t end_ns);
void trace_begin_instant(struct trace_events *events, struct trace_track track,
			 const char *category, const char *name, uint64_t time_ns);
void trace_end_event(struct trace_events *events);

/* An arrow from the slice that is open at its start to the one that begins at its end. */
void trace_arrow(struct trace_events *events, const char *name, struct trace_track from,
		 uint64_t from_ns, struct trace_track to, uint64_t to_ns);

void trace_counter(struct trace_events *events, int64_t pid, const char *name, uint64_t time_ns,
		   const char *series, double value);
void trace_name_process(struct trace_events *events, int64_t pid, const char *name);
void trace_name_thread(struct trace_events *events, struct trace_track track, const char *name);

/* End the list of events, leaving the document's object open. */
void trace_end_events(struct trace_events *events);

#endif
