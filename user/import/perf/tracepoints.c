// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/tracepoints.h"

#include <inttypes.h>

#include "util/alloc.h"
#include "util/scope.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"
#define MAX_FIELDS 128
#define MAX_NAME_LENGTH 255

static enum field_kind kind_of(const char *declaration, uint32_t size)
{
	bool is_array = strchr(declaration, '[');

	if (is_array && strstr(declaration, "char") && !strstr(declaration, "unsigned"))
		return strstr(declaration, "__data_loc") ? FIELD_TEXT_ELSEWHERE :
		       strstr(declaration, "__rel_loc")	 ? FIELD_OPAQUE :
							   FIELD_TEXT;
	if (is_array || (size != 1 && size != 2 && size != 4 && size != 8))
		return FIELD_OPAQUE;
	return strchr(declaration, '*') ? FIELD_POINTER : FIELD_NUMBER;
}

static uint32_t number_after(const char *text, const char *key)
{
	const char *found = strstr(text, key);

	return found ? strtoul(found + strlen(key), NULL, 10) : 0;
}

/* @text is like "char prev_comm[16];	offset:8;	size:16;	signed:0;". */
static void read_field(struct tracepoint *tracepoint, struct catalog *catalog, char *text)
{
	const char *declaration = strsep(&text, ";");
	const char *name = strrchr(declaration, ' ');
	struct tracepoint_field field;

	if (!text || !name || !strncmp(name, " common_", strlen(" common_")))
		return;
	name += strspn(name, " *");
	field.name = strings_intern_bytes(&catalog->strings, name,
					  MIN(strcspn(name, "["), MAX_NAME_LENGTH));
	field.offset = number_after(text, "offset:");
	field.size = number_after(text, "size:");
	field.is_signed = number_after(text, "signed:");
	field.kind = kind_of(declaration, field.size);
	if (tracepoint->fields.count < MAX_FIELDS)
		vec_push(&tracepoint->fields, field);
}

static bool skip_prefix(char **text, const char *prefix)
{
	if (strncmp(*text, prefix, strlen(prefix)) != 0)
		return false;
	*text += strlen(prefix);
	return true;
}

static void read_format(struct tracepoints *tracepoints, struct catalog *catalog,
			const char *system, struct bytes *data)
{
	uint64_t size = bytes_u64(data);
	const char *text = bytes_take(data, size);
	auto_free char *copy = text ? alloc_printf("%.*s", (int)size, text) : NULL;
	char name[2 * MAX_NAME_LENGTH + 2] = "";
	struct tracepoint *tracepoint;
	char *rest = copy, *line;

	if (!text || !size)
		return;
	tracepoint = vec_add(&tracepoints->list);
	while ((line = strsep(&rest, "\n"))) {
		if (skip_prefix(&line, "name: "))
			snprintf(name, sizeof(name), "%.*s:%.*s", MAX_NAME_LENGTH, system,
				 MAX_NAME_LENGTH, line);
		else if (skip_prefix(&line, "ID: "))
			map_set(&tracepoints->by_id, strtoull(line, NULL, 10),
				tracepoints->list.count);
		else if (skip_prefix(&line, "\tfield:"))
			read_field(tracepoint, catalog, line);
	}
	tracepoint->name = catalog_string(catalog, name);
}

static void read_system(struct tracepoints *tracepoints, struct catalog *catalog,
			const char *system, struct bytes *data)
{
	for (uint32_t left = bytes_u32(data);
	     left && !data->overrun && tracepoints->list.count < (size_t)2 * MAX_COUNTERS; left--)
		read_format(tracepoints, catalog, system, data);
}

void tracepoints_read(struct tracepoints *tracepoints, struct catalog *catalog, struct bytes data)
{
	const char *magic = bytes_take(&data, strlen(TRACING_MAGIC));

	if (!magic || memcmp(magic, TRACING_MAGIC, strlen(TRACING_MAGIC)) != 0)
		return;
	bytes_string(&data); /* version */
	data.big_endian = bytes_u8(&data);
	bytes_take(&data, 1 + sizeof(uint32_t)); /* the sizes of a long and of a page */
	for (int i = 0; i < 2; i++) { /* header_page and header_event */
		bytes_string(&data);
		bytes_take(&data, bytes_u64(&data));
	}
	read_system(tracepoints, catalog, "ftrace", &data);
	for (uint32_t left = bytes_u32(&data); left && !data.overrun; left--)
		read_system(tracepoints, catalog, bytes_string(&data), &data);
}

void tracepoints_fini(struct tracepoints *tracepoints)
{
	vec_for_each(tracepoint, &tracepoints->list)
		vec_fini(&tracepoint->fields);
	vec_fini(&tracepoints->list);
	map_fini(&tracepoints->by_id);
}

const struct tracepoint *tracepoints_find(const struct tracepoints *tracepoints, uint64_t id)
{
	uint32_t found = map_get(&tracepoints->by_id, id);

	return found ? &tracepoints->list.items[found - 1] : NULL;
}

static struct bytes slice(struct bytes payload, uint32_t offset, uint32_t size)
{
	bytes_take(&payload, offset);
	return bytes_split(&payload, size);
}

static struct bytes field_bytes(const struct tracepoint_field *field, struct bytes payload)
{
	struct bytes bytes = slice(payload, field->offset, field->size);
	uint32_t place;

	if (field->kind != FIELD_TEXT_ELSEWHERE)
		return bytes;
	place = bytes_u32(&bytes);
	return slice(payload, place & 0xffff, place >> 16);
}

static int64_t field_number(const struct tracepoint_field *field, struct bytes bytes)
{
	switch (field->size) {
	case 1:
		return field->is_signed ? (int8_t)bytes_u8(&bytes) : bytes_u8(&bytes);
	case 2:
		return field->is_signed ? (int16_t)bytes_u16(&bytes) : bytes_u16(&bytes);
	case 4:
		return field->is_signed ? (int64_t)(int32_t)bytes_u32(&bytes) : bytes_u32(&bytes);
	default:
		return (int64_t)bytes_u64(&bytes);
	}
}

static const struct tracepoint_field *find_field(const struct tracepoint *tracepoint,
						 const struct catalog *catalog, const char *name)
{
	vec_for_each(field, &tracepoint->fields) {
		if (!strcmp(catalog_text(catalog, field->name), name))
			return field;
	}
	return NULL;
}

bool tracepoint_number(const struct tracepoint *tracepoint, const struct catalog *catalog,
		       struct bytes payload, const char *name, int64_t *out)
{
	const struct tracepoint_field *field = find_field(tracepoint, catalog, name);
	struct bytes bytes;

	if (!field || field->kind != FIELD_NUMBER)
		return false;
	bytes = field_bytes(field, payload);
	*out = field_number(field, bytes);
	return !bytes.overrun;
}

uint32_t tracepoint_text(const struct tracepoint *tracepoint, struct catalog *catalog,
			 struct bytes payload, const char *name)
{
	const struct tracepoint_field *field = find_field(tracepoint, catalog, name);
	struct bytes bytes = field ? field_bytes(field, payload) : bytes_over(NULL, 0);

	if (!bytes_left(&bytes))
		return 0;
	return strings_intern_bytes(&catalog->strings, (const char *)bytes.at, bytes_left(&bytes));
}

static int describe_field(const struct tracepoint_field *field, const char *name,
			  struct bytes bytes, char *out, size_t size)
{
	if (!bytes_left(&bytes) || field->kind == FIELD_OPAQUE)
		return 0;
	if (field->kind == FIELD_TEXT || field->kind == FIELD_TEXT_ELSEWHERE)
		return snprintf(out, size, "%s=%.*s ", name, (int)MIN(bytes_left(&bytes), size),
				(const char *)bytes.at);
	if (field->kind == FIELD_POINTER)
		return snprintf(out, size, "%s=%#" PRIx64 " ", name, field_number(field, bytes));
	return snprintf(out, size, field->is_signed ? "%s=%" PRId64 " " : "%s=%" PRIu64 " ", name,
			field_number(field, bytes));
}

void tracepoint_describe(const struct tracepoint *tracepoint, const struct catalog *catalog,
			 struct bytes payload, char *out, size_t size)
{
	size_t used = 0;

	vec_for_each(field, &tracepoint->fields) {
		used += describe_field(field, catalog_text(catalog, field->name),
				       field_bytes(field, payload), out + used, size - used);
		if (used >= size)
			return;
	}
	out[used ? used - 1 : 0] = '\0';
}
