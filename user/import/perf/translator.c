// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/translator.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "import/perf/features.h"
#include "import/perf/switches.h"

#define MMAP_BUILD_ID_SIZE 20
#define TOO_SHORT 1

void perf_translator_fini(struct perf_translator *translator)
{
	perf_emitter_fini(&translator->emitter);
	perf_samples_fini(&translator->samples);
}

static void set_range(struct mapping *map, uint64_t start, uint64_t size)
{
	map->start = start;
	map->end = start + MIN(size, UINT64_MAX - start);
}

/* Read the fields that MMAP2 has and MMAP lacks. Returns whether the mapping can hold code. */
static bool read_map_identity(struct bytes *body, uint16_t misc, struct mapping *map,
			      struct build_id *id)
{
	uint32_t protection;

	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		id->size = bytes_u8(body);
		id->size = MIN(id->size, MMAP_BUILD_ID_SIZE);
		bytes_take(body, 3);
		bytes_copy(body, id->size, id->bytes);
		bytes_take(body, MMAP_BUILD_ID_SIZE - id->size);
	} else {
		uint32_t major = bytes_u32(body);

		map->device = makedev(major, bytes_u32(body));
		map->inode = bytes_u64(body);
		bytes_u64(body); /* generation */
	}
	protection = bytes_u32(body);
	bytes_u32(body); /* flags */
	return !protection || protection & PROT_EXEC;
}

static int translate_map(struct perf_emitter *emitter, const struct perf_record *record,
			 struct event event, struct error *err)
{
	unsigned int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool is_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
	struct bytes body = record->body;
	struct build_id id = { 0 };
	uint64_t start;

	event.type = EVENT_MAP;
	event.map = (struct mapping){ 0 };
	event.pid = perf_read_pid(&body);
	event.tid = perf_read_pid(&body);
	start = bytes_u64(&body);
	set_range(&event.map, start, bytes_u64(&body));
	event.map.file_offset = bytes_u64(&body);
	if (record->type == PERF_RECORD_MMAP2)
		is_code &= read_map_identity(&body, record->misc, &event.map, &id);
	event.map.path = bytes_string(&body);
	if (body.overrun)
		return TOO_SHORT;
	if (!is_code || event.map.end == start || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return 0;
	if (mode == PERF_RECORD_MISC_KERNEL)
		event.pid = event.tid = PID_UNKNOWN;
	/* The kernel and its modules have such paths; any other name is a BPF program's. */
	if (event.pid == PID_UNKNOWN && !strchr("[/", *event.map.path))
		event.type = EVENT_KERNEL_SYMBOL;
	event.map.build_id = id.size ? &id : perf_file_build_id(emitter->file, event.map.path);
	return perf_emit(emitter, &event, err);
}

/* Code that the kernel made, such as a BPF program. */
static int translate_kernel_symbol(struct perf_emitter *emitter, struct bytes body,
				   struct event event, struct error *err)
{
	uint64_t start = bytes_u64(&body);
	uint16_t flags;

	event.type = EVENT_KERNEL_SYMBOL;
	event.pid = event.tid = PID_UNKNOWN;
	event.map = (struct mapping){ 0 };
	set_range(&event.map, start, bytes_u32(&body));
	bytes_u16(&body); /* kind */
	flags = bytes_u16(&body);
	event.map.path = bytes_string(&body);
	if (body.overrun)
		return TOO_SHORT;
	if (flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		event.map.path = "";
	return event.map.end == start ? 0 : perf_emit(emitter, &event, err);
}

static int translate_comm(struct perf_emitter *emitter, const struct perf_record *record,
			  struct event event, struct error *err)
{
	struct bytes body = record->body;
	uint32_t comm;

	event.pid = perf_read_pid(&body);
	event.tid = perf_read_pid(&body);
	comm = catalog_string(emitter->file->catalog, bytes_string(&body));
	if (body.overrun)
		return TOO_SHORT;
	if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		event.type = EVENT_EXEC;
		event.exec.comm = comm;
		event.exec.old_tid = 0;
	} else {
		event.type = EVENT_RENAME;
		event.comm = comm;
	}
	perf_note_thread(emitter, event.pid, event.tid);
	return perf_emit(emitter, &event, err);
}

static int translate_task(struct perf_emitter *emitter, const struct perf_record *record,
			  struct event event, struct error *err)
{
	struct bytes body = record->body;

	event.type = record->type == PERF_RECORD_FORK ? EVENT_FORK : EVENT_EXIT;
	event.pid = perf_read_pid(&body);
	event.fork.parent_pid = perf_read_pid(&body);
	event.tid = perf_read_pid(&body);
	event.fork.parent_tid = perf_read_pid(&body);
	if (body.overrun)
		return TOO_SHORT;
	if (event.type == EVENT_EXIT)
		return emitter->withholds_exits ? 0 : perf_emit(emitter, &event, err);
	perf_note_thread(emitter, event.pid, event.tid);
	/* perf lists the mappings and name of a process that it found in /proc: inherit none. */
	if (event.pid == event.tid && record->misc & PERF_RECORD_MISC_FORK_EXEC)
		return 0;
	return perf_emit(emitter, &event, err);
}

static int translate_loss(struct perf_translator *translator, const struct perf_record *record,
			  struct event event, struct error *err)
{
	struct bytes body = record->body;

	if (record->type == PERF_RECORD_LOST)
		bytes_u64(&body); /* id */
	event.type = EVENT_LOSS;
	event.lost_records = bytes_u64(&body);
	if (body.overrun)
		return TOO_SHORT;
	if (record->type == PERF_RECORD_LOST_SAMPLES && record->misc & MISC_LOST_TO_FILTER)
		return 0;
	/* As it ends, perf writes untimed totals, which LOST records have mostly reported. */
	if (record->type == PERF_RECORD_LOST_SAMPLES && event.time_ns == TIME_UNKNOWN) {
		translator->lost_in_summary += event.lost_records;
		return 0;
	}
	if (record->type == PERF_RECORD_LOST) {
		translator->lost_in_stream += event.lost_records;
		perf_set_current(&translator->emitter, event.cpu, PID_UNKNOWN, PID_UNKNOWN);
	}
	return perf_emit(&translator->emitter, &event, err);
}

static int translate_cgroup(struct perf_translator *translator, struct bytes body)
{
	uint64_t id = bytes_u64(&body);
	uint32_t path = catalog_string(translator->emitter.file->catalog, bytes_string(&body));

	if (!path)
		return TOO_SHORT;
	map_set(&translator->samples.cgroup_paths, id, path);
	return 0;
}

static int translate_aux(struct perf_emitter *emitter, struct bytes body, struct event event,
			 struct error *err)
{
	uint64_t offset = bytes_u64(&body), size = bytes_u64(&body), flags = bytes_u64(&body);
	char detail[128];

	snprintf(detail, sizeof(detail), "offset=%" PRIu64 " size=%" PRIu64 "%s%s%s%s", offset,
		 size, flags & PERF_AUX_FLAG_TRUNCATED ? " truncated" : "",
		 flags & PERF_AUX_FLAG_OVERWRITE ? " overwrite" : "",
		 flags & PERF_AUX_FLAG_PARTIAL ? " partial" : "",
		 flags & PERF_AUX_FLAG_COLLISION ? " collision" : "");
	return body.overrun ? TOO_SHORT : perf_emit_named(emitter, event, "aux", detail, err);
}

static int translate_trace_start(struct perf_emitter *emitter, struct bytes body,
				 struct event event, struct error *err)
{
	event.pid = perf_read_pid(&body);
	event.tid = perf_read_pid(&body);
	if (body.overrun)
		return TOO_SHORT;
	perf_note_thread(emitter, event.pid, event.tid);
	perf_set_current(emitter, event.cpu, event.pid, event.tid);
	return perf_emit_named(emitter, event, "itrace_start", "", err);
}

int perf_translate(struct perf_translator *translator, const struct perf_record *record,
		   const struct perf_fields *fields, struct error *err)
{
	struct perf_emitter *emitter = &translator->emitter;
	struct event event = perf_fields_event(fields, EVENT_NAMED);

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return perf_translate_sample(&translator->samples, emitter, record, fields, err);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return translate_map(emitter, record, event, err);
	case PERF_RECORD_KSYMBOL:
		return translate_kernel_symbol(emitter, record->body, event, err);
	case PERF_RECORD_COMM:
		return translate_comm(emitter, record, event, err);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return translate_task(emitter, record, event, err);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return perf_translate_switch(emitter, record, fields, err);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return translate_loss(translator, record, event, err);
	case PERF_RECORD_THROTTLE:
		catalog_last_run(emitter->file->catalog)->throttled++;
		return perf_emit_named(emitter, event, "throttle", "", err);
	case PERF_RECORD_UNTHROTTLE:
		return perf_emit_named(emitter, event, "unthrottle", "", err);
	case PERF_RECORD_CGROUP:
		return translate_cgroup(translator, record->body);
	case PERF_RECORD_AUX:
		return translate_aux(emitter, record->body, event, err);
	case PERF_RECORD_ITRACE_START:
		return translate_trace_start(emitter, record->body, event, err);
	case RECORD_CALLCHAIN_DEFERRED:
		perf_stacks_forget_deferred(&translator->samples.stacks, record->body);
		return 0;
	default:
		return 0;
	}
}

int perf_translator_finish(struct perf_translator *translator, struct error *err)
{
	if (translator->lost_in_summary > translator->lost_in_stream)
		catalog_last_run(translator->emitter.file->catalog)->unreported_losses +=
			translator->lost_in_summary - translator->lost_in_stream;
	return perf_declare_counters(translator->emitter.file, err);
}
