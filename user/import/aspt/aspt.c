// SPDX-License-Identifier: GPL-2.0-or-later
/* The .aspt source. rows.h shows how the parts fit. */

#include <inttypes.h>

#include "import/aspt/survey.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

#define NAME_BRIDGE "[bridge]"
#define NAME_OTHER_VM "[other VM]"

struct aspt_reader {
	struct catalog *catalog;
	struct code *code;
	bool shows_bridges;
	bool has_thread_0;
	struct map binaries; /* by module id */
	uint32_t bridge_frame;
	uint32_t other_vm_frame;
	struct sample_value values[ASPT_STATUS_COUNT];

	/* Samples that the user should hear of. */
	uint64_t full_stacks;
	uint64_t undeclared_statuses;
	uint64_t large_ids;
};

static void reader_fini(struct aspt_reader *reader)
{
	map_fini(&reader->binaries);
}

/* The checksum serves as the build id, in the order in which a number is written. */
static struct binary binary_of(struct aspt_reader *reader, const struct aspt_row *row)
{
	struct binary binary = { .kind = BINARY_ABC, .build_id.size = sizeof(row->checksum) };
	uint32_t checksum = htobe32(row->checksum);

	binary.path = strings_intern_bytes(reader->code->strings, row->path, row->path_length);
	memcpy(binary.build_id.bytes, &checksum, sizeof(checksum));
	return binary;
}

static void add_module(struct aspt_reader *reader, uint64_t module, const struct binary *binary)
{
	uint32_t known = map_get(&reader->binaries, module), id = code_binary(reader->code, binary);

	if (!known)
		map_set(&reader->binaries, module, id);
	else if (known != id)
		warnings_add(
			&reader->catalog->warnings,
			"several files have had one module id, and their frames cannot be told apart; all are taken to be in the first, so some names may be wrong");
}

/*
 * Each package of an application has a modules.abc. Views would merge files of one base name, so
 * those that differ get an instance, and then go by their paths.
 */
static void read_modules(struct aspt_reader *reader, struct stream *stream,
			 const struct aspt_layout *layout)
{
	struct module {
		uint64_t id;
		struct binary binary;
		uint32_t base_name;
	};
	auto_vec vec_of(struct module) modules = { 0 };
	scoped(map_fini) struct map seen = { 0 }; /* by base name and checksum */
	scoped(map_fini) struct map checksum_counts = { 0 }; /* by base name */
	struct aspt_row row;

	for (stream_seek(stream, 0); aspt_row_read(stream, layout, &row);) {
		struct binary binary;
		uint32_t name;

		if (row.kind != ASPT_MODULE)
			continue;
		binary = binary_of(reader, &row);
		name = code_string(reader->code,
				   file_base_name(code_text(reader->code, binary.path)));
		if (!map_get(&seen, pair_key(name, row.checksum)))
			map_set(&checksum_counts, name, map_get(&checksum_counts, name) + 1);
		map_set(&seen, pair_key(name, row.checksum), true);
		vec_push(&modules, (struct module){ row.module, binary, name });
	}
	vec_for_each(module, &modules) {
		module->binary.instance = map_get(&checksum_counts, module->base_name) > 1;
		add_module(reader, module->id, &module->binary);
	}
}

static uint32_t frame_of(struct aspt_reader *reader, const struct aspt_frame *frame)
{
	uint32_t binary = map_get(&reader->binaries, frame->module);
	auto_free char *name = NULL;

	if (frame->module == ASPT_BRIDGE)
		return reader->bridge_frame;
	if (frame->module == ASPT_OTHER_VM)
		return reader->other_vm_frame;
	if (binary)
		return code_frame(reader->code,
				  &(struct frame){ frame->method, binary, .kind = FRAME_PC });
	name = alloc_printf("[module 0x%" PRIx64 "]+0x%" PRIx64, frame->module, frame->method);
	return code_named_frame(reader->code, 0, code_string(reader->code, name));
}

static struct call_stack stack_of(struct aspt_reader *reader, const struct aspt_row *row)
{
	bool is_full = row->depth == ASPT_MAX_FRAMES;
	uint32_t root = is_full ? code_named_stack(reader->code, NAME_TRUNCATED) : 0, id = root;

	if (!row->depth)
		return (struct call_stack){ .id = code_named_stack(reader->code, NAME_UNKNOWN) };
	for (size_t i = row->depth; i--;) {
		/* A stack of nothing but bridges keeps one, so that its sample has an owner. */
		if (row->frames[i].module != ASPT_BRIDGE || reader->shows_bridges ||
		    (!i && id == root))
			id = code_stack_push(reader->code, id, frame_of(reader, &row->frames[i]));
	}
	reader->full_stacks += is_full;
	return (struct call_stack){ .id = id,
				    .end = is_full ? END_DEPTH_LIMIT : END_COMPLETE,
				    .last_method = METHOD_RECORDED,
				    .worst_method = METHOD_RECORDED };
}

/* The tagger calls thread 0 "swapper", but here that id is a coroutine's. */
static int unname_thread_0(struct aspt_reader *reader, struct batch *batch, struct error *err)
{
	struct event event = event_of(EVENT_RENAME);

	event.tid = 0;
	event.implied = true;
	reader->has_thread_0 = true;
	return batch_send(batch, &event, err);
}

static int send_sample(struct aspt_reader *reader, const struct aspt_row *row, struct batch *batch,
		       struct error *err)
{
	struct event *event;

	if (!row->thread && !reader->has_thread_0 && unname_thread_0(reader, batch, err) < 0)
		return error_result(err);
	event = &batch->events[batch->count];
	*event = event_of(EVENT_SAMPLE);
	event->tid = row->thread > INT32_MAX ? PID_UNKNOWN : (int32_t)row->thread;
	event->stack = stack_of(reader, row);
	event->sample.values = &reader->values[row->status];
	event->sample.value_count = row->status != ASPT_UNDECLARED;
	reader->undeclared_statuses += row->status == ASPT_UNDECLARED;
	reader->large_ids += row->thread > INT32_MAX;
	return batch_commit(batch, err);
}

static void add_warnings(const struct aspt_reader *reader, const struct aspt_survey *survey,
			 const char *path)
{
	const struct {
		uint64_t count, of;
		const char *text;
	} findings[] = {
		{ survey->undeclared_frames, survey->frames,
		  "frames are in a module that no row declares, and are shown as offsets" },
		{ reader->full_stacks, survey->samples,
		  "stacks have the sampler's limit of 100 frames and may have lost outer ones; they are under " NAME_TRUNCATED },
		{ reader->undeclared_statuses, survey->samples,
		  "samples have no status, and count as neither running nor suspended" },
		{ reader->large_ids, survey->samples,
		  "samples have a thread id past 31 bits, and are charged to no thread" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(findings); i++) {
		if (findings[i].count)
			warnings_add(&reader->catalog->warnings,
				     "%s: %" PRIu64 " of %" PRIu64 " %s", path, findings[i].count,
				     findings[i].of, findings[i].text);
	}
	if (survey->ending == ASPT_CUT)
		warnings_add(&reader->catalog->warnings,
			     "%s is incomplete: its last row, at offset %" PRIu64
			     ", is cut short and left out",
			     path, survey->end_offset);
}

static int add_state(struct aspt_reader *reader, enum aspt_status status, const char *name,
		     struct error *err)
{
	int counter = catalog_counter(reader->catalog, name, err);

	reader->values[status] = (struct sample_value){ counter, 1 };
	return counter;
}

static int read_aspt(struct source *source, struct error *err)
{
	struct catalog *catalog = source->catalog;
	struct code *code = &catalog->code;
	struct stream *stream = source->streams;
	scoped(reader_fini) struct aspt_reader reader = {
		catalog, code, source->options->shows_bridges,
		.bridge_frame = code_named_frame(code, 0, code_string(code, NAME_BRIDGE)),
		.other_vm_frame = code_named_frame(code, 0, code_string(code, NAME_OTHER_VM))
	};
	struct batch batch = { .sink = source->sink };
	struct aspt_survey survey;
	struct aspt_row row;

	if (stream_make_seekable(stream, err) < 0 ||
	    aspt_survey(stream, source->options->aspt_layout, &survey, err) < 0 ||
	    add_state(&reader, ASPT_RUNNING, RUNNING_COUNTER, err) < 0 ||
	    add_state(&reader, ASPT_SUSPENDED, SUSPENDED_COUNTER, err) < 0)
		return error_result(err);
	catalog->counts_states = true;
	catalog->census.incomplete = survey.ending == ASPT_CUT;
	facts_set(&catalog->facts, "aspt_layout", "%s", survey.layout->name);
	/* A module may come after its samples. */
	read_modules(&reader, stream, survey.layout);
	for (stream_seek(stream, 0); aspt_row_read(stream, survey.layout, &row);) {
		if (row.kind == ASPT_SAMPLE && send_sample(&reader, &row, &batch, err) < 0)
			return error_result(err);
	}
	if (survey.undeclared_frames && !source->options->aspt_layout)
		warnings_add(
			&catalog->warnings,
			"%s fits no layout wholly, and is read as %s, which fits best; --aspt-layout chooses another",
			stream->path, survey.layout->name);
	else if (survey.rival)
		warnings_add(
			&catalog->warnings,
			"%s is read as %s, but it may be a file of layout %s that is cut short; --aspt-layout chooses",
			stream->path, survey.layout->name, survey.rival->name);
	add_warnings(&reader, &survey, stream->path);
	return batch_flush(&batch, err);
}

const struct source_format aspt_format = {
	.name = "aspt",
	.detect = aspt_may_start,
	.read = read_aspt,
};
