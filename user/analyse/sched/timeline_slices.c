// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens and closes a track's slices, and sends those that the filters keep. */
#include "analyse/sched/timeline_parts.h"

static bool clip(const struct timeline *timeline, struct slice *slice)
{
	const struct filter_options *options = timeline->filter->options;
	uint64_t start_ns = catalog_last_run(timeline->catalog)->start_ns;
	uint64_t from_ns = start_ns + MIN(options->from_ns, UINT64_MAX - start_ns);
	uint64_t to_ns = start_ns + MIN(options->to_ns, UINT64_MAX - start_ns);

	if (slice->end_ns < from_ns || slice->start_ns >= to_ns)
		return false;
	if (slice->start_ns < from_ns) {
		slice->start_ns = from_ns;
		slice->begins = false;
		slice->migrated_from = CPU_UNKNOWN;
	}
	if (slice->end_ns >= to_ns) {
		slice->end_ns = to_ns;
		slice->ends = false;
		slice->latency_ns = TIME_UNKNOWN;
	}
	return true;
}

static void send(struct timeline *timeline, struct slice slice)
{
	const struct filter *filter = timeline->filter;
	struct filter_subject subject = { slice.thread, slice.cpu, slice.domain, slice.region,
					  TIME_UNKNOWN };
	unsigned int passed;

	if ((slice.kind != SLICE_RUN && slice.role != ROLE_TARGET) ||
	    !timeline_has_data(timeline->catalog))
		return;
	passed = filter_passed(filter, &subject);
	if (filter->active & 1U << FILTER_TIME && clip(timeline, &slice))
		passed |= 1U << FILTER_TIME;
	if (slice.role == ROLE_TARGET) {
		timeline->history.seen = true;
		timeline->history.passed |= passed;
		timeline->history.selected |= passed == filter->active;
	}
	if (passed == filter->active)
		timeline->take(timeline->argument, &slice);
}

static void reset_marks(struct slice *slice, enum slice_kind kind, uint64_t start_ns)
{
	slice->kind = kind;
	slice->start_ns = start_ns;
	slice->begins = slice->ends = false;
	slice->reason = LEAVE_UNKNOWN;
	slice->migrated_from = CPU_UNKNOWN;
	slice->latency_ns = TIME_UNKNOWN;
}

static void send_wait(struct timeline *timeline, struct track *track)
{
	struct slice wait = track->slice;

	wait.end_ns = track->slice.start_ns;
	reset_marks(&wait, SLICE_WAIT, track->waited_from_ns);
	if (track->wait_is_latency)
		wait.latency_ns = wait.end_ns - wait.start_ns;
	track->has_wait = false;
	send(timeline, wait);
}

void track_cut(struct timeline *timeline, struct track *track, uint64_t time_ns)
{
	struct slice *slice = &track->slice;

	if (track->has_wait)
		send_wait(timeline, track);
	slice->end_ns = MAX(time_ns, slice->start_ns);
	if (slice->end_ns > slice->start_ns || slice->begins || slice->ends)
		send(timeline, *slice);
	reset_marks(slice, slice->kind, slice->end_ns);
}

void track_close(struct timeline *timeline, struct track *track, uint64_t time_ns)
{
	if (spans_pause(timeline, track))
		time_ns = timeline->pauses_ns.items[track->pauses_before];
	if (is_running(track))
		cpu_at(timeline, track->slice.cpu)->thread = 0;
	/* A thread that was woken and never seen to run may have done so out of sight. */
	if (track->open && track->has_run)
		track_cut(timeline, track, time_ns);
	track->open = false;
}

void track_open(struct timeline *timeline, struct track *track, enum slice_kind kind)
{
	reset_marks(&track->slice, kind, timeline->now_ns);
	track->open = true;
	track->pauses_before = timeline->pauses_ns.count;
	track->wait_is_latency = false;
}
