// SPDX-License-Identifier: GPL-2.0-or-later
/* The records of the dummy perf events and of /proc scans, as events. */
#include <sys/sysmacros.h>

#include "live/mappings.h"
#include "live/perf_records.h"

static struct event event_about(enum event_type type, uint32_t pid, uint32_t tid, uint64_t time_ns)
{
	struct event event = event_of(type);

	event.pid = (int32_t)pid;
	event.tid = (int32_t)tid;
	event.time_ns = time_ns;
	return event;
}

/* Whether @record lies within @room bytes, and has its type's fields, any text's NUL, and its time. */
static bool is_whole(const struct perf_event_header *record, size_t room)
{
	size_t time_at = record->size - sizeof(uint64_t);
	size_t text_at = record->type == PERF_RECORD_MMAP2   ? sizeof(struct perf_mmap2) :
			 record->type == PERF_RECORD_COMM    ? sizeof(struct perf_comm) :
			 record->type == PERF_RECORD_KSYMBOL ? sizeof(struct perf_ksymbol) :
							       0;

	if (record->size <= sizeof(*record) || record->size % sizeof(uint64_t) ||
	    record->size > room)
		return false;
	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
		return record->size >= sizeof(struct perf_task);
	return !text_at || (text_at < time_at &&
			    memchr((const char *)record + text_at, '\0', time_at - text_at));
}

static int take_mmap(struct tracker *tracker, const struct perf_mmap2 *record, uint64_t time_ns,
		     struct error *err)
{
	struct event event = event_about(EVENT_MAP, record->pid, record->tid, time_ns);
	struct build_id id = { 0 };

	event.map = (struct mapping){ .start = record->start,
				      .end = record->start + record->length,
				      .file_offset = record->file_offset,
				      .path = record->path };
	if (!tracker_follows(tracker, record->pid) || event.map.end <= event.map.start)
		return 0;
	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		id.size = MIN(record->build_id.size, sizeof(record->build_id.bytes));
		memcpy(id.bytes, record->build_id.bytes, id.size);
		event.map.build_id = id.size ? &id : NULL;
	} else {
		event.map.device = makedev(record->file.major, record->file.minor);
		event.map.inode = record->file.inode;
	}
	return tracker_send(tracker, &event, err);
}

static int take_ksymbol(struct tracker *tracker, const struct perf_ksymbol *record,
			uint64_t time_ns, struct error *err)
{
	struct event event = event_about(EVENT_KERNEL_SYMBOL, PID_UNKNOWN, PID_UNKNOWN, time_ns);
	bool has_gone = record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;

	event.map = (struct mapping){ .start = record->start,
				      .end = record->start + record->length,
				      .path = has_gone ? "" : record->name };
	return event.map.end > event.map.start ? tracker_send(tracker, &event, err) : 0;
}

static int pass_task(const struct lane *lane, struct event *event, struct error *err)
{
	const struct mappings_reader *reader = lane->context;

	event->cpu = (int32_t)lane->cpu;
	return reader->take_task ? reader->take_task(reader->context, event, err) : 0;
}

/* In both kinds of record, the ids follow the header. */
static int pass_mapping(const struct lane *lane, const struct perf_event_header *record,
			uint64_t time_ns, struct error *err)
{
	const uint32_t *ids = (const void *)(record + 1);
	struct event event = event_about(EVENT_MAP, ids[0], ids[1], time_ns);

	return pass_task(lane, &event, err);
}

/* Names are the backend's to report, but for those of the threads that a scan has found. */
static int take_comm(const struct lane *lane, struct tracker *tracker,
		     const struct perf_comm *record, uint64_t time_ns, struct error *err)
{
	struct event event = event_about(EVENT_RENAME, record->pid, record->tid, time_ns);
	struct event unmap = event_about(EVENT_UNMAP_ALL, record->pid, record->tid, time_ns);

	if (!tracker_follows(tracker, record->pid))
		return 0;
	event.comm = catalog_string(tracker->catalog, record->comm);
	if (lane->cpu == tracker->begin.cpu_count)
		return tracker_send(tracker, &event, err);
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		/* This comes before the new program's mappings, and the backend's EXEC after. */
		if (tracker_send(tracker, &unmap, err) < 0)
			return error_result(err);
		event.type = EVENT_EXEC;
	}
	return pass_task(lane, &event, err);
}

/* Forks and exits are the backend's to report, but for those between the scan and the start. */
static int take_task(const struct lane *lane, struct tracker *tracker,
		     const struct perf_task *record, uint64_t time_ns, struct error *err)
{
	struct event event = event_about(EVENT_EXIT, record->pid, record->tid, time_ns);

	if (record->header.type == PERF_RECORD_FORK) {
		tracker_note_fork(tracker, record->pid, record->parent_pid);
		event.type = EVENT_FORK;
		event.fork.parent_pid = (int32_t)record->parent_pid;
		event.fork.parent_tid = (int32_t)record->parent_tid;
	}
	if (!tracker_follows(tracker, record->pid))
		return 0;
	return time_ns < tracker->begin.start_ns ? tracker_send(tracker, &event, err) :
						   pass_task(lane, &event, err);
}

/* What was lost may have replaced any library, so all are forgotten until /proc is scanned. */
static int take_lost(const struct lane *lane, struct tracker *tracker,
		     const struct perf_lost *record, struct error *err)
{
	struct event event =
		event_about(EVENT_UNMAP_ALL, PID_UNKNOWN, PID_UNKNOWN, tracker->now_ns);
	/* One without a count says that a CPU has returned. */
	uint64_t count = record->header.size < sizeof(*record) ? 0 : record->count;

	if (record->header.misc & PERF_LOST_MISC_EARLY) {
		tracker->early_losses += count;
	} else {
		uint64_t known = MIN(count, tracker->early_losses);

		tracker->early_losses -= known;
		count -= known;
	}
	tracker->missed_mappings = true;
	if (!count)
		return 0;
	catalog_last_run(tracker->catalog)->lost_mappings += count;
	tracker->progress.lost_mappings += count;
	tracker->forgot_mappings = true;
	if (tracker_send(tracker, &event, err) < 0)
		return error_result(err);
	event.type = EVENT_LOSS;
	return pass_task(lane, &event, err);
}

static int take_record(const struct lane *lane, const struct perf_event_header *record,
		       uint64_t time_ns, struct error *err)
{
	struct tracker *tracker = ((const struct mappings_reader *)lane->context)->tracker;

	switch (record->type) {
	case PERF_RECORD_MMAP2:
		if (take_mmap(tracker, (const void *)record, time_ns, err) < 0)
			return error_result(err);
		return pass_mapping(lane, record, time_ns, err);
	case PERF_RECORD_MMAP:
		return pass_mapping(lane, record, time_ns, err);
	case PERF_RECORD_COMM:
		return take_comm(lane, tracker, (const void *)record, time_ns, err);
	case PERF_RECORD_KSYMBOL:
		return take_ksymbol(tracker, (const void *)record, time_ns, err);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return take_task(lane, tracker, (const void *)record, time_ns, err);
	case PERF_RECORD_LOST:
		return take_lost(lane, tracker, (const void *)record, err);
	default:
		return 0;
	}
}

int mappings_decode(struct lane *lane, uint64_t limit_ns, struct error *err)
{
	while (lane->at < lane->end) {
		const struct perf_event_header *record = (const void *)lane->at;
		uint64_t time_ns;

		if (!is_whole(record, lane->end - lane->at))
			return fail(err, EBADMSG, "a record of the mappings is damaged");
		memcpy(&time_ns, lane->at + record->size - sizeof(time_ns), sizeof(time_ns));
		if (time_ns > limit_ns) {
			lane->time_ns = time_ns;
			break;
		}
		lane->at += record->size;
		if (take_record(lane, record, time_ns, err) < 0)
			return error_result(err);
	}
	return 0;
}
