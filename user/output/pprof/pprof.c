// SPDX-License-Identifier: GPL-2.0-or-later
/* The members of a Profile may come in any order, so each is written when it is first needed. */
#include "output/pprof/pprof.h"

#define ZLIB_CONST
#include <zlib.h>

#include "output/pprof/fields.h"
#include "output/pprof/protobuf.h"
#include "output/text.h"
#include "util/alloc.h"
#include "util/scope.h"

#define CHUNK_SIZE 65536
#define GZIP_WINDOW_BITS (15 + 16)
#define GZIP_MEMORY_LEVEL 8

/* Addresses are link-time ones, which all processes share; a mapping spans those that were hit. */
struct pprof_mapping {
	uint32_t binary; /* 0 if it was not hit, or has been written */
	uint64_t start;
	uint64_t limit;
};

struct pprof_writer {
	const struct profile *profile;
	struct catalog *catalog;
	vec_of(struct measure) measures;

	FILE *out;
	byte_vec pending;
	z_stream gzip;

	struct strings strings;
	struct map source_ids; /* by function and file */
	struct map function_ids; /* by that and the first line, in which namesakes differ */
	byte_vec has_location; /* by frame, whose id is the location's */
	vec_of(struct pprof_mapping) mappings; /* by binary, whose id is the mapping's */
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

static void put_member(struct pprof_writer *writer, uint32_t field, const void *bytes, size_t size)
{
	protobuf_bytes(&writer->pending, field, bytes, size);
	if (writer->pending.count >= CHUNK_SIZE)
		compress_pending(writer, Z_NO_FLUSH);
}

/* pprof prints names as they are, and the format wants UTF-8, so they are escaped here. */
static void put_strings(struct pprof_writer *writer)
{
	for (size_t id = 0; id <= writer->strings.texts.count; id++) {
		auto_free char *text = text_escaped(strings_text(&writer->strings, id));

		put_member(writer, PPROF_STRING_TABLE, text, strlen(text));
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
	uint32_t id = map_number(
		&writer->function_ids,
		pair_key(map_number(&writer->source_ids, pair_key(function, location->file)),
			 location->start_line));
	uint32_t system_name = writer->catalog->code.symbols.items[location->symbol].name;
	auto_vec byte_vec message = { 0 };

	if (id <= known)
		return id;
	protobuf_number(&message, PPROF_FUNCTION_ID, id);
	protobuf_number(&message, PPROF_FUNCTION_NAME,
			string_id(writer, function_name(functions, function)));
	protobuf_number(&message, PPROF_FUNCTION_SYSTEM_NAME,
			catalog_string_id(writer, system_name));
	protobuf_number(&message, PPROF_FUNCTION_FILENAME,
			catalog_string_id(writer, location->file));
	protobuf_number(&message, PPROF_FUNCTION_START_LINE, location->start_line);
	put_member(writer, PPROF_FUNCTION, message.items, message.count);
	return id;
}

static void widen_mapping(struct pprof_writer *writer, uint32_t binary, uint64_t address)
{
	struct pprof_mapping *mapping = vec_slot(&writer->mappings, binary);

	if (!mapping->binary || address < mapping->start)
		mapping->start = address;
	mapping->limit = MAX(mapping->limit, address + 1);
	mapping->binary = binary;
}

static void add_line(struct pprof_writer *writer, byte_vec *location, const struct location *place)
{
	auto_vec byte_vec line = { 0 };

	protobuf_number(&line, PPROF_LINE_FUNCTION_ID, function_id(writer, place));
	protobuf_number(&line, PPROF_LINE_LINE, place->line);
	protobuf_bytes(location, PPROF_LOCATION_LINE, line.items, line.count);
}

static void put_location(struct pprof_writer *writer, uint32_t id)
{
	const struct code *code = &writer->catalog->code;
	auto_vec vec_of(struct location) places = { 0 };
	auto_vec byte_vec message = { 0 };
	const struct location *locations;
	size_t count =
		symbolizer_locations(writer->profile->functions->symbolizer, id, true, &locations);
	uint32_t binary = code->frames.items[id].binary;
	uint64_t address = 0;

	vec_append(&places, locations, count);
	if (code->frames.items[id].kind != FRAME_NAME)
		address = code_frame_address(code, id) -
			  (code->frames.items[id].kind == FRAME_RETURN);
	if (binary)
		widen_mapping(writer, binary, address);
	protobuf_number(&message, PPROF_LOCATION_ID, id);
	protobuf_number(&message, PPROF_LOCATION_MAPPING_ID, binary);
	protobuf_number(&message, PPROF_LOCATION_ADDRESS, address);
	vec_for_each(place, &places)
		add_line(writer, &message, place);
	put_member(writer, PPROF_LOCATION, message.items, message.count);
}

static void add_locations(struct pprof_writer *writer, byte_vec *sample, uint32_t stack)
{
	const struct code *code = &writer->catalog->code;
	auto_vec byte_vec packed = { 0 };

	for (; stack; stack = code->stacks.items[stack].parent) {
		uint32_t frame = code_leaf(code, stack);

		if (!*vec_slot(&writer->has_location, frame))
			put_location(writer, frame);
		writer->has_location.items[frame] = true;
		put_varint(&packed, frame);
	}
	protobuf_bytes(sample, PPROF_SAMPLE_LOCATION_ID, packed.items, packed.count);
}

static void add_label(struct pprof_writer *writer, byte_vec *sample, const char *key,
		      const char *text)
{
	auto_vec byte_vec label = { 0 };

	if (!text || !*text)
		return;
	protobuf_number(&label, PPROF_LABEL_KEY, string_id(writer, key));
	protobuf_number(&label, PPROF_LABEL_STR, string_id(writer, text));
	protobuf_bytes(sample, PPROF_SAMPLE_LABEL, label.items, label.count);
}

/* As text, because pprof takes the number 0 for no label. */
static void add_id_label(struct pprof_writer *writer, byte_vec *sample, const char *key, int32_t id)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", id);
	add_label(writer, sample, key, id >= 0 ? text : NULL);
}

static void put_sample(struct pprof_writer *writer, size_t entry)
{
	const struct owner *owner = &writer->profile->entries.items[entry].owner;
	const struct thread *thread = &writer->catalog->threads.items[owner->thread];
	auto_vec byte_vec values = { 0 };
	auto_vec byte_vec sample = { 0 };
	bool has_value = false;

	vec_for_each(measure, &writer->measures) {
		uint64_t value = measure_value(measure, entry);

		put_varint(&values, value);
		has_value |= value != 0;
	}
	if (!has_value)
		return;
	add_locations(writer, &sample, owner->stack);
	protobuf_bytes(&sample, PPROF_SAMPLE_VALUE, values.items, values.count);
	add_label(writer, &sample, "thread", thread_comm(writer->catalog, owner->thread));
	add_id_label(writer, &sample, "pid", owner->thread ? thread->pid : PID_UNKNOWN);
	add_id_label(writer, &sample, "tid", owner->thread ? thread->tid : PID_UNKNOWN);
	add_id_label(writer, &sample, "cpu", owner->cpu);
	add_label(writer, &sample, "domain", catalog_text(writer->catalog, owner->domain));
	add_label(writer, &sample, "region", catalog_text(writer->catalog, owner->region));
	add_label(writer, &sample, "context", catalog_text(writer->catalog, owner->context));
	add_label(writer, &sample, "reason", wait_reason_name(owner->reason) ?: "");
	put_member(writer, PPROF_SAMPLE, sample.items, sample.count);
}

static void put_mapping(struct pprof_writer *writer, struct pprof_mapping *mapping)
{
	const struct binary *binary = &writer->catalog->code.binaries.items[mapping->binary];
	auto_vec byte_vec message = { 0 };
	char build_id[BUILD_ID_TEXT_SIZE];

	protobuf_number(&message, PPROF_MAPPING_ID, mapping->binary);
	protobuf_number(&message, PPROF_MAPPING_MEMORY_START, mapping->start);
	protobuf_number(&message, PPROF_MAPPING_MEMORY_LIMIT, mapping->limit);
	if (binary->kind == BINARY_FILE && mapping->start >= binary->address_bias)
		protobuf_number(&message, PPROF_MAPPING_FILE_OFFSET,
				mapping->start - binary->address_bias);
	protobuf_number(&message, PPROF_MAPPING_FILENAME, catalog_string_id(writer, binary->path));
	if (!binary->id_is_hash)
		protobuf_number(&message, PPROF_MAPPING_BUILD_ID,
				string_id(writer, build_id_text(&binary->build_id, build_id)));
	/* All that can be known is here, so pprof need not look for the file. */
	protobuf_number(&message, PPROF_MAPPING_HAS_FUNCTIONS, true);
	protobuf_number(&message, PPROF_MAPPING_HAS_FILENAMES, true);
	protobuf_number(&message, PPROF_MAPPING_HAS_LINE_NUMBERS, true);
	protobuf_number(&message, PPROF_MAPPING_HAS_INLINE_FRAMES, true);
	put_member(writer, PPROF_MAPPING, message.items, message.count);
	mapping->binary = 0;
}

/* pprof takes the first mapping for the program, so libraries and the kernel come last. */
static void put_mappings(struct pprof_writer *writer)
{
	vec_for_each(mapping, &writer->mappings) {
		const struct binary *binary =
			&writer->catalog->code.binaries.items[mapping->binary];

		if (mapping->binary && binary->kind == BINARY_FILE &&
		    !strstr(code_module_name(&writer->catalog->code, mapping->binary), ".so"))
			put_mapping(writer, mapping);
	}
	vec_for_each(mapping, &writer->mappings) {
		if (mapping->binary)
			put_mapping(writer, mapping);
	}
}

static void put_sample_type(struct pprof_writer *writer, const struct measure *measure)
{
	const char *unit = measure->nanoseconds ? "nanoseconds" : "count";
	auto_vec byte_vec message = { 0 };

	protobuf_number(&message, PPROF_VALUE_TYPE_TYPE, string_id(writer, measure->name));
	protobuf_number(&message, PPROF_VALUE_TYPE_UNIT, string_id(writer, unit));
	put_member(writer, PPROF_SAMPLE_TYPE, message.items, message.count);
}

static void put_description(struct pprof_writer *writer, const struct measure *shown)
{
	const char *command = facts_subject(&writer->catalog->facts);
	uint64_t duration_ns = 0;

	for (int i = MEASURE_SAMPLES; i < (int)writer->catalog->counters.count; i++) {
		struct measure measure = measure_of(writer->profile, i);

		if (i != MEASURE_SAMPLES && profile_ledger(writer->profile, i).invalid)
			continue;
		vec_push(&writer->measures, measure);
		put_sample_type(writer, &measure);
	}
	vec_for_each(run, &writer->catalog->runs)
		duration_ns += run->elapsed_ns == TIME_UNKNOWN ? 0 : run->elapsed_ns;
	protobuf_number(&writer->pending, PPROF_DURATION_NANOS, duration_ns);
	protobuf_number(&writer->pending, PPROF_DEFAULT_SAMPLE_TYPE,
			string_id(writer, shown->name));
	if (command)
		protobuf_number(&writer->pending, PPROF_COMMENT, string_id(writer, command));
}

void pprof_write(FILE *out, const struct measure *shown, const warning_vec *cautions)
{
	struct pprof_writer writer = {
		.profile = shown->profile,
		.catalog = shown->profile->catalog,
		.out = out,
	};

	if (deflateInit2(&writer.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		memory_exhausted();
	put_description(&writer, shown);
	vec_for_each(caution, cautions) {
		auto_free char *comment = alloc_printf("warning: %s", *caution);

		protobuf_number(&writer.pending, PPROF_COMMENT, string_id(&writer, comment));
	}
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
	map_fini(&writer.source_ids);
	map_fini(&writer.function_ids);
}
