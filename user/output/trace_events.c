// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/trace_events.h"

static void begin_document(struct trace_events *events)
{
	if (events->begun)
		return;
	events->begun = true;
	events->json.broken_depth = 2;
	json_begin_object(&events->json, NULL);
	json_string(&events->json, "displayTimeUnit", "ns");
	json_begin_array(&events->json, "traceEvents");
}

static void begin_event(struct trace_events *events, const char *phase, struct trace_track track,
			const char *name, uint64_t time_ns)
{
	begin_document(events);
	json_begin_object(&events->json, NULL);
	json_string(&events->json, "ph", phase);
	json_i64(&events->json, "pid", track.pid);
	json_i64(&events->json, "tid", track.tid);
	json_string(&events->json, "name", name);
	json_thousandths(&events->json, "ts", time_ns);
}

void trace_begin_slice(struct trace_events *events, struct trace_track track, const char *category,
		       const char *name, uint64_t start_ns, uint64_t end_ns)
{
	begin_event(events, "X", track, name, start_ns);
	json_thousandths(&events->json, "dur", end_ns - start_ns);
	json_string(&events->json, "cat", category);
	json_begin_object(&events->json, "args");
}

void trace_begin_instant(struct trace_events *events, struct trace_track track,
			 const char *category, const char *name, uint64_t time_ns)
{
	begin_event(events, "i", track, name, time_ns);
	json_string(&events->json, "s", "t");
	json_string(&events->json, "cat", category);
	json_begin_object(&events->json, "args");
}

void trace_end_event(struct trace_events *events)
{
	json_end_object(&events->json);
	json_end_object(&events->json);
}

static void end_arrow_event(struct trace_events *events, const char *category)
{
	json_string(&events->json, "cat", category);
	json_u64(&events->json, "id", events->arrows);
	json_end_object(&events->json);
}

void trace_arrow(struct trace_events *events, const char *name, struct trace_track from,
		 uint64_t from_ns, struct trace_track to, uint64_t to_ns)
{
	events->arrows++;
	begin_event(events, "s", from, name, from_ns);
	end_arrow_event(events, name);
	begin_event(events, "f", to, name, to_ns);
	end_arrow_event(events, name);
}

void trace_counter(struct trace_events *events, int64_t pid, const char *name, uint64_t time_ns,
		   const char *series, double value)
{
	begin_event(events, "C", (struct trace_track){ pid, pid }, name, time_ns);
	json_begin_object(&events->json, "args");
	json_real(&events->json, series, value);
	trace_end_event(events);
}

static void write_name(struct trace_events *events, struct trace_track track, const char *kind,
		       const char *name)
{
	begin_event(events, "M", track, kind, 0);
	json_begin_object(&events->json, "args");
	json_string(&events->json, "name", name);
	trace_end_event(events);
}

void trace_name_process(struct trace_events *events, int64_t pid, const char *name)
{
	write_name(events, (struct trace_track){ pid, pid }, "process_name", name);
}

void trace_name_thread(struct trace_events *events, struct trace_track track, const char *name)
{
	write_name(events, track, "thread_name", name);
}

void trace_end_events(struct trace_events *events)
{
	begin_document(events);
	json_end_array(&events->json);
}
