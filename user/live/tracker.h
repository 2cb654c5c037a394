/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_TRACKER_H
#define LIVE_TRACKER_H

/*
 * Every decoded event leaves through the tracker. It keeps time from going back, and follows what
 * the events say of their run: its measured time, its progress, and which processes matter.
 */

#include "live/packet.h"
#include "model/catalog.h"

/* Of the present run, so far. */
struct progress {
	uint64_t elapsed_ns;
	uint64_t samples;
	uint64_t shed_stacks;
	uint64_t lost_records;
	uint64_t lost_mappings;
	bool stalled; /* nothing has come for a while */
	bool ended;
};

/* The time that was measured: without pauses, and from a command's exec to its exit. */
struct stopwatch {
	bool paused;
	uint64_t changed_ns;
	uint64_t running_ns; /* up to changed_ns */
	bool saw_exec;
	uint64_t at_exec_ns;
	bool saw_exit;
	uint64_t at_exit_ns;
};

/* Zero it, and set ->catalog and ->batch.sink. Free ->followed if a run is left unended. */
struct tracker {
	struct catalog *catalog;
	struct run_begin begin;
	uint64_t now_ns; /* the last event's time */
	struct progress progress;
	struct stopwatch stopwatch;
	uint8_t *followed; /* a bit a pid; NULL when every process is followed */
	bool missed_mappings; /* until a scan of /proc has been arranged */
	bool forgot_mappings; /* likewise, after a loss that may have replaced some */
	uint64_t early_losses; /* of mappings: reported, but not yet by the kernel */
	struct batch batch; /* whoever adds to it directly must also advance ->now_ns */
};

/* Add the run that @begin and the counters after it describe to the catalog, and announce it. */
int tracker_begin(struct tracker *tracker, struct run_begin *begin, struct error *err);

/* @end is NULL for a run that was cut short. @lost_records is the backend's total. */
int tracker_end(struct tracker *tracker, const struct run_end *end, uint64_t lost_records,
		struct error *err);

/* An event that is late takes the time of the one before it. */
int tracker_send(struct tracker *tracker, struct event *event, struct error *err);

void tracker_set_paused(struct tracker *tracker, bool paused, uint64_t time_ns);

/* Whether the mappings of @pid can matter in this run. A forked child takes after its parent. */
bool tracker_follows(const struct tracker *tracker, uint32_t pid);
void tracker_add_target(struct tracker *tracker, uint32_t pid);
void tracker_note_fork(struct tracker *tracker, uint32_t pid, uint32_t parent_pid);

/* The catalog's index for @raw, which is added if need be; or a failure. */
int raw_counter_add(const struct raw_counter *raw, struct catalog *catalog, struct error *err);

/* Add the counters that a session with these flags has besides those of its readings. */
int slotless_counters_add(uint32_t session_flags, struct catalog *catalog, struct error *err);

#endif
