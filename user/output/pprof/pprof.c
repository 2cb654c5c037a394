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

struct encoder {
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

static void compress_pending(struct encoder *encoder, int flush)
{
	uint8_t chunk[CHUNK_SIZE];

	encoder->gzip.next_in = encoder->pending.items;
	encoder->gzip.avail_in = encoder->pending.count;
	do {
		encoder->gzip.next_out = chunk;
		encoder->gzip.avail_out = sizeof(chunk);
		deflate(&encoder->gzip, flush);
		fwrite(chunk, 1, sizeof(chunk) - encoder->gzip.avail_out, encoder->out);
	} while (!encoder->gzip.avail_out);
	encoder->pending.count = 0;
}

/* It never fails, and so no encoding does: the FILE keeps a write's error. */
static bool take_bytes(pb_ostream_t *stream, const pb_byte_t *bytes, size_t size)
{
	struct encoder *encoder = stream->state;

	vec_append(&encoder->pending, bytes, size);
	if (encoder->pending.count >= CHUNK_SIZE)
		compress_pending(encoder, Z_NO_FLUSH);
	return true;
}

static void put_message(struct encoder *encoder, uint32_t tag, const pb_msgdesc_t *fields,
			const void *message)
{
	pb_encode_tag(&encoder->stream, PB_WT_STRING, tag);
	pb_encode_submessage(&encoder->stream, fields, message);
}

static void put_number(struct encoder *encoder, uint32_t tag, uint64_t number)
{
	pb_encode_tag(&encoder->stream, PB_WT_VARINT, tag);
	pb_encode_varint(&encoder->stream, number);
}

/* pprof prints names as they are, and the format wants UTF-8, so they are escaped here. */
static void put_strings(struct encoder *encoder)
{
	for (size_t id = 0; id <= encoder->strings.texts.count; id++) {
		auto_free char *text = text_escaped(strings_text(&encoder->strings, id));

		pb_encode_tag(&encoder->stream, PB_WT_STRING, pprof_Profile_string_table_tag);
		pb_encode_string(&encoder->stream, (const pb_byte_t *)text, strlen(text));
	}
}

static int64_t string_id(struct encoder *encoder, const char *text)
{
	return strings_intern(&encoder->strings, text);
}

static int64_t catalog_string_id(struct encoder *encoder, uint32_t string)
{
	return string_id(encoder, catalog_text(encoder->catalog, string));
}

static uint32_t function_id(struct encoder *encoder, const struct location *location)
{
	struct functions *functions = encoder->profile->functions;
	uint32_t function = functions_of_symbol(functions, location->symbol);
	uint32_t known = encoder->function_ids.count;
	pprof_Function message = { .id = map_number(&encoder->function_ids,
						    pair_key(function, location->file)) };

	if (message.id <= known)
		return message.id;
	message.name = string_id(encoder, function_name(functions, function));
	message.system_name = catalog_string_id(
		encoder, encoder->catalog->code.symbols.items[location->symbol].name);
	message.filename = catalog_string_id(encoder, location->file);
	put_message(encoder, pprof_Profile_function_tag, pprof_Function_fields, &message);
	return message.id;
}

/* Addresses are link-time ones, which all processes share; a mapping spans those that were hit. */
static void widen_mapping(struct encoder *encoder, uint32_t binary, uint64_t address)
{
	pprof_Mapping *mapping = vec_slot(&encoder->mappings, binary);

	if (!mapping->id || address < mapping->memory_start)
		mapping->memory_start = address;
	mapping->memory_limit = MAX(mapping->memory_limit, address + 1);
	mapping->id = binary;
}

static void put_location(struct encoder *encoder, uint32_t id)
{
	const struct code *code = &encoder->catalog->code;
	auto_vec vec_of(struct location) places = { 0 };
	auto_vec vec_of(pprof_Line) lines = { 0 };
	const struct location *locations;
	size_t count =
		symbolizer_locations(encoder->profile->functions->symbolizer, id, true, &locations);
	pprof_Location message = { .id = id, .mapping_id = code->frames.items[id].binary };

	vec_append(&places, locations, count);
	vec_for_each(place, &places)
		vec_push(&lines, (pprof_Line){ function_id(encoder, place), place->line });
	if (code->frames.items[id].kind != FRAME_NAME)
		message.address = code_frame_address(code, id) -
				  (code->frames.items[id].kind == FRAME_RETURN);
	if (message.mapping_id)
		widen_mapping(encoder, message.mapping_id, message.address);
	message.line = lines.items;
	message.line_count = lines.count;
	put_message(encoder, pprof_Profile_location_tag, pprof_Location_fields, &message);
}

static void list_locations(struct encoder *encoder, uint32_t stack, u64_vec *out)
{
	const struct code *code = &encoder->catalog->code;

	for (; stack && out->count < PB_SIZE_MAX; stack = code->stacks.items[stack].parent) {
		if (!encoder->no_kernel || !code_frame_in_kernel(code, code_leaf(code, stack)))
			vec_push(out, code_leaf(code, stack));
	}
	if (!out->count)
		vec_push(out, code_named_frame(&encoder->catalog->code, 0,
					       catalog_string(encoder->catalog, NAME_KERNEL)));
	vec_for_each(frame, out) {
		if (!*vec_slot(&encoder->has_location, *frame))
			put_location(encoder, *frame);
		encoder->has_location.items[*frame] = true;
	}
}

static void add_label(struct encoder *encoder, pprof_Sample *sample, const char *key,
		      const char *text)
{
	if (text && *text)
		sample->label[sample->label_count++] =
			(pprof_Label){ string_id(encoder, key), string_id(encoder, text) };
}

/* As text, because pprof takes the number 0 for no label. */
static void add_id_label(struct encoder *encoder, pprof_Sample *sample, const char *key, int32_t id)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", id);
	add_label(encoder, sample, key, id >= 0 ? text : NULL);
}

static void put_sample(struct encoder *encoder, size_t entry)
{
	const struct owner *owner = &encoder->profile->entries.items[entry].owner;
	const struct thread *thread = &encoder->catalog->threads.items[owner->thread];
	auto_vec vec_of(int64_t) values = { 0 };
	auto_vec u64_vec locations = { 0 };
	pprof_Label labels[6];
	pprof_Sample sample = { .label = labels };
	bool has_value = false;

	vec_for_each(measure, &encoder->measures) {
		vec_push(&values, (int64_t)measure_value(measure, entry));
		has_value |= *vec_last(&values) != 0;
	}
	if (!has_value)
		return;
	list_locations(encoder, owner->stack, &locations);
	add_label(encoder, &sample, "thread", thread_comm(encoder->catalog, owner->thread));
	add_id_label(encoder, &sample, "pid", owner->thread ? thread->pid : PID_UNKNOWN);
	add_id_label(encoder, &sample, "tid", owner->thread ? thread->tid : PID_UNKNOWN);
	add_id_label(encoder, &sample, "cpu", owner->cpu);
	add_label(encoder, &sample, "domain", catalog_text(encoder->catalog, owner->domain));
	add_label(encoder, &sample, "region", catalog_text(encoder->catalog, owner->region));
	sample.location_id = locations.items;
	sample.location_id_count = locations.count;
	sample.value = values.items;
	sample.value_count = values.count;
	put_message(encoder, pprof_Profile_sample_tag, pprof_Sample_fields, &sample);
}

static void put_mapping(struct encoder *encoder, pprof_Mapping *mapping)
{
	const struct binary *binary = &encoder->catalog->code.binaries.items[mapping->id];
	char build_id[BUILD_ID_TEXT_SIZE];

	if (binary->kind == BINARY_FILE && mapping->memory_start >= binary->address_bias)
		mapping->file_offset = mapping->memory_start - binary->address_bias;
	mapping->filename = catalog_string_id(encoder, binary->path);
	if (!binary->id_is_hash)
		mapping->build_id = string_id(encoder, build_id_text(&binary->build_id, build_id));
	/* All that can be known is here, so pprof need not look for the file. */
	mapping->has_functions = mapping->has_filenames = true;
	mapping->has_line_numbers = mapping->has_inline_frames = true;
	put_message(encoder, pprof_Profile_mapping_tag, pprof_Mapping_fields, mapping);
	mapping->id = 0;
}

/* pprof takes the first mapping for the program, so libraries and the kernel come last. */
static void put_mappings(struct encoder *encoder)
{
	vec_for_each(mapping, &encoder->mappings) {
		const struct binary *binary = &encoder->catalog->code.binaries.items[mapping->id];

		if (mapping->id && binary->kind == BINARY_FILE &&
		    !strstr(code_module_name(&encoder->catalog->code, mapping->id), ".so"))
			put_mapping(encoder, mapping);
	}
	vec_for_each(mapping, &encoder->mappings) {
		if (mapping->id)
			put_mapping(encoder, mapping);
	}
}

static void put_description(struct encoder *encoder, const struct measure *shown)
{
	const char *command = facts_get(&encoder->catalog->facts, FACT_COMMAND);
	uint64_t duration_ns = 0;

	for (int i = MEASURE_SAMPLES; i < (int)encoder->catalog->counters.count; i++) {
		struct measure measure = measure_of(encoder->profile, i);
		pprof_ValueType type = { string_id(encoder, measure.name),
					 string_id(encoder,
						   measure.nanoseconds ? "nanoseconds" : "count") };

		if (i != MEASURE_SAMPLES && profile_ledger(encoder->profile, i).invalid)
			continue;
		vec_push(&encoder->measures, measure);
		put_message(encoder, pprof_Profile_sample_type_tag, pprof_ValueType_fields, &type);
	}
	vec_for_each(run, &encoder->catalog->runs)
		duration_ns += run->elapsed_ns == TIME_UNKNOWN ? 0 : run->elapsed_ns;
	put_number(encoder, pprof_Profile_duration_nanos_tag, duration_ns);
	put_number(encoder, pprof_Profile_default_sample_type_tag, string_id(encoder, shown->name));
	if (command)
		put_number(encoder, pprof_Profile_comment_tag, string_id(encoder, command));
}

void pprof_write(FILE *out, const struct measure *shown, bool no_kernel)
{
	struct encoder encoder = {
		.profile = shown->profile,
		.catalog = shown->profile->catalog,
		.no_kernel = no_kernel,
		.out = out,
		.stream = { .callback = take_bytes, .state = &encoder, .max_size = SIZE_MAX },
	};

	if (deflateInit2(&encoder.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		memory_exhausted();
	put_description(&encoder, shown);
	for (size_t entry = 0; entry < encoder.profile->entries.count; entry++)
		put_sample(&encoder, entry);
	put_mappings(&encoder);
	put_strings(&encoder);
	compress_pending(&encoder, Z_FINISH);

	deflateEnd(&encoder.gzip);
	vec_fini(&encoder.measures);
	vec_fini(&encoder.pending);
	vec_fini(&encoder.has_location);
	vec_fini(&encoder.mappings);
	strings_fini(&encoder.strings);
	map_fini(&encoder.function_ids);
}
