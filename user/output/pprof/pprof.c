// SPDX-License-Identifier: GPL-2.0-or-later
/* The members of a Profile may come in any order, so each is written when it is first needed. */
#include "output/pprof/pprof.h"

#include <pb_encode.h>
#define ZLIB_CONST
#include <zlib.h>

#include "output/text.h"
#include "profile.pb.h"
#include "util/alloc.h"
#include "util/scope.h"

#define CHUNK_SIZE 65536
#define GZIP_WINDOW_BITS (15 + 16)
#define GZIP_MEMORY_LEVEL 8

struct pprof_writer {
	const struct profile *profile;
	struct catalog *catalog;
	bool no_kernel;
	vec_of(struct measure) measures;

	FILE *out;
	pb_ostream_t stream;
	byte_vec pending;
	z_stream gzip;

	struct strings strings;
	struct map function_ids; /* by function and file */
	byte_vec has_location; /* by frame, whose id is the location's */
	vec_of(pprof_Mapping) mappings; /* by binary, whose id is the mapping's */
};

static void compress_pending(struct pprof_writer *writer, int flush)
{
	uint8_t chunk[CHUNK_SIZE];

	writer->gzip.next_in = writer->pending.items;
	writer->gzip.avail_in = writer->pending.count;
	do {
		writer->gzip.next_out = chunk;
		writer->gzip.avail_out = sizeof(chunk);
		deflate(&writer->gzip, flush);
		fwrite(chunk, 1, sizeof(chunk) - writer->gzip.avail_out, writer->out);
	} while (!writer->gzip.avail_out);
	writer->pending.count = 0;
}

/* It never fails, and so no encoding does: the FILE keeps a write's error. */
static bool take_bytes(pb_ostream_t *stream, const pb_byte_t *bytes, size_t size)
{
	struct pprof_writer *writer = stream->state;

	vec_append(&writer->pending, bytes, size);
	if (writer->pending.count >= CHUNK_SIZE)
		compress_pending(writer, Z_NO_FLUSH);
	return true;
}

static void put_message(struct pprof_writer *writer, uint32_t tag, const pb_msgdesc_t *fields,
			const void *message)
{
	pb_encode_tag(&writer->stream, PB_WT_STRING, tag);
	pb_encode_submessage(&writer->stream, fields, message);
}

static void put_number(struct pprof_writer *writer, uint32_t tag, uint64_t number)
{
	pb_encode_tag(&writer->stream, PB_WT_VARINT, tag);
	pb_encode_varint(&writer->stream, number);
}

/* pprof prints names as they are, and the format wants UTF-8, so they are escaped here. */
static void put_strings(struct pprof_writer *writer)
{
	for (size_t id = 0; id <= writer->strings.texts.count; id++) {
		auto_free char *text = text_escaped(strings_text(&writer->strings, id));

		pb_encode_tag(&writer->stream, PB_WT_STRING, pprof_Profile_string_table_tag);
		pb_encode_string(&writer->stream, (const pb_byte_t *)text, strlen(text));
	}
}

static int64_t string_id(struct pprof_writer *writer, const char *text)
{
	return strings_intern(&writer->strings, text);
}

static int64_t catalog_string_id(struct pprof_writer *writer, uint32_t string)
{
	return string_id(writer, catalog_text(writer->catalog, string));
}

static uint32_t function_id(struct pprof_writer *writer, const struct location *location)
{
	struct functions *functions = writer->profile->functions;
	uint32_t function = functions_of_symbol(functions, location->symbol);
	uint32_t known = writer->function_ids.count;
	pprof_Function message = { .id = map_number(&writer->function_ids,
						    pair_key(function, location->file)) };

	if (message.id <= known)
		return message.id;
	message.name = string_id(writer, function_name(functions, function));
	message.system_name = catalog_string_id(
		writer, writer->catalog->code.symbols.items[location->symbol].name);
	message.filename = catalog_string_id(writer, location->file);
	put_message(writer, pprof_Profile_function_tag, pprof_Function_fields, &message);
	return message.id;
}

/* Addresses are link-time ones, which all processes share; a mapping spans those that were hit. */
static void widen_mapping(struct pprof_writer *writer, uint32_t binary, uint64_t address)
{
	pprof_Mapping *mapping = vec_slot(&writer->mappings, binary);

	if (!mapping->id || address < mapping->memory_start)
		mapping->memory_start = address;
	mapping->memory_limit = MAX(mapping->memory_limit, address + 1);
	mapping->id = binary;
}

static void put_location(struct pprof_writer *writer, uint32_t id)
{
	const struct code *code = &writer->catalog->code;
	auto_vec vec_of(struct location) places = { 0 };
	auto_vec vec_of(pprof_Line) lines = { 0 };
	const struct location *locations;
	size_t count =
		symbolizer_locations(writer->profile->functions->symbolizer, id, true, &locations);
	pprof_Location message = { .id = id, .mapping_id = code->frames.items[id].binary };

	vec_append(&places, locations, count);
	vec_for_each(place, &places)
		vec_push(&lines, (pprof_Line){ function_id(writer, place), place->line });
	if (code->frames.items[id].kind != FRAME_NAME)
		message.address = code_frame_address(code, id) -
				  (code->frames.items[id].kind == FRAME_RETURN);
	if (message.mapping_id)
		widen_mapping(writer, message.mapping_id, message.address);
	message.line = lines.items;
	message.line_count = lines.count;
	put_message(writer, pprof_Profile_location_tag, pprof_Location_fields, &message);
}

static void list_locations(struct pprof_writer *writer, uint32_t stack, u64_vec *out)
{
	const struct code *code = &writer->catalog->code;

	for (; stack && out->count < PB_SIZE_MAX; stack = code->stacks.items[stack].parent) {
		if (!writer->no_kernel || !code_frame_in_kernel(code, code_leaf(code, stack)))
			vec_push(out, code_leaf(code, stack));
	}
	if (!out->count)
		vec_push(out, code_named_frame(&writer->catalog->code, 0,
					       catalog_string(writer->catalog, NAME_KERNEL)));
	vec_for_each(frame, out) {
		if (!*vec_slot(&writer->has_location, *frame))
			put_location(writer, *frame);
		writer->has_location.items[*frame] = true;
	}
}

static void add_label(struct pprof_writer *writer, pprof_Sample *sample, const char *key,
		      const char *text)
{
	if (text && *text)
		sample->label[sample->label_count++] =
			(pprof_Label){ string_id(writer, key), string_id(writer, text) };
}

/* As text, because pprof takes the number 0 for no label. */
static void add_id_label(struct pprof_writer *writer, pprof_Sample *sample, const char *key,
			 int32_t id)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", id);
	add_label(writer, sample, key, id >= 0 ? text : NULL);
}

static void put_sample(struct pprof_writer *writer, size_t entry)
{
	const struct owner *owner = &writer->profile->entries.items[entry].owner;
	const struct thread *thread = &writer->catalog->threads.items[owner->thread];
	auto_vec vec_of(int64_t) values = { 0 };
	auto_vec u64_vec locations = { 0 };
	pprof_Label labels[6];
	pprof_Sample sample = { .label = labels };
	bool has_value = false;

	vec_for_each(measure, &writer->measures) {
		vec_push(&values, (int64_t)measure_value(measure, entry));
		has_value |= *vec_last(&values) != 0;
	}
	if (!has_value)
		return;
	list_locations(writer, owner->stack, &locations);
	add_label(writer, &sample, "thread", thread_comm(writer->catalog, owner->thread));
	add_id_label(writer, &sample, "pid", owner->thread ? thread->pid : PID_UNKNOWN);
	add_id_label(writer, &sample, "tid", owner->thread ? thread->tid : PID_UNKNOWN);
	add_id_label(writer, &sample, "cpu", owner->cpu);
	add_label(writer, &sample, "domain", catalog_text(writer->catalog, owner->domain));
	add_label(writer, &sample, "region", catalog_text(writer->catalog, owner->region));
	sample.location_id = locations.items;
	sample.location_id_count = locations.count;
	sample.value = values.items;
	sample.value_count = values.count;
	put_message(writer, pprof_Profile_sample_tag, pprof_Sample_fields, &sample);
}

static void put_mapping(struct pprof_writer *writer, pprof_Mapping *mapping)
{
	const struct binary *binary = &writer->catalog->code.binaries.items[mapping->id];
	char build_id[BUILD_ID_TEXT_SIZE];

	if (binary->kind == BINARY_FILE && mapping->memory_start >= binary->address_bias)
		mapping->file_offset = mapping->memory_start - binary->address_bias;
	mapping->filename = catalog_string_id(writer, binary->path);
	if (!binary->id_is_hash)
		mapping->build_id = string_id(writer, build_id_text(&binary->build_id, build_id));
	/* All that can be known is here, so pprof need not look for the file. */
	mapping->has_functions = mapping->has_filenames = true;
	mapping->has_line_numbers = mapping->has_inline_frames = true;
	put_message(writer, pprof_Profile_mapping_tag, pprof_Mapping_fields, mapping);
	mapping->id = 0;
}

/* pprof takes the first mapping for the program, so libraries and the kernel come last. */
static void put_mappings(struct pprof_writer *writer)
{
	vec_for_each(mapping, &writer->mappings) {
		const struct binary *binary = &writer->catalog->code.binaries.items[mapping->id];

		if (mapping->id && binary->kind == BINARY_FILE &&
		    !strstr(code_module_name(&writer->catalog->code, mapping->id), ".so"))
			put_mapping(writer, mapping);
	}
	vec_for_each(mapping, &writer->mappings) {
		if (mapping->id)
			put_mapping(writer, mapping);
	}
}

static void put_description(struct pprof_writer *writer, const struct measure *shown)
{
	const char *command = facts_subject(&writer->catalog->facts);
	uint64_t duration_ns = 0;

	for (int i = MEASURE_SAMPLES; i < (int)writer->catalog->counters.count; i++) {
		struct measure measure = measure_of(writer->profile, i);
		pprof_ValueType type = { string_id(writer, measure.name),
					 string_id(writer,
						   measure.nanoseconds ? "nanoseconds" : "count") };

		if (i != MEASURE_SAMPLES && profile_ledger(writer->profile, i).invalid)
			continue;
		vec_push(&writer->measures, measure);
		put_message(writer, pprof_Profile_sample_type_tag, pprof_ValueType_fields, &type);
	}
	vec_for_each(run, &writer->catalog->runs)
		duration_ns += run->elapsed_ns == TIME_UNKNOWN ? 0 : run->elapsed_ns;
	put_number(writer, pprof_Profile_duration_nanos_tag, duration_ns);
	put_number(writer, pprof_Profile_default_sample_type_tag, string_id(writer, shown->name));
	if (command)
		put_number(writer, pprof_Profile_comment_tag, string_id(writer, command));
}

void pprof_write(FILE *out, const struct measure *shown, bool no_kernel)
{
	struct pprof_writer writer = {
		.profile = shown->profile,
		.catalog = shown->profile->catalog,
		.no_kernel = no_kernel,
		.out = out,
		.stream = { .callback = take_bytes, .state = &writer, .max_size = SIZE_MAX },
	};

	if (deflateInit2(&writer.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		memory_exhausted();
	put_description(&writer, shown);
	for (size_t entry = 0; entry < writer.profile->entries.count; entry++)
		put_sample(&writer, entry);
	put_mappings(&writer);
	put_strings(&writer);
	compress_pending(&writer, Z_FINISH);

	deflateEnd(&writer.gzip);
	vec_fini(&writer.measures);
	vec_fini(&writer.pending);
	vec_fini(&writer.has_location);
	vec_fini(&writer.mappings);
	strings_fini(&writer.strings);
	map_fini(&writer.function_ids);
}
