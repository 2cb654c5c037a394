// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "output/text.h"

static void write_string(FILE *out, const char *text)
{
	putc('"', out);
	while (*text) {
		const char *start = text;
		uint32_t character = utf8_next(&text);

		if (character == UTF8_INVALID)
			fputs("\\ufffd", out);
		else if (character == '"' || character == '\\')
			fprintf(out, "\\%c", (char)character);
		else if (character == '<' || utf8_is_control(character))
			fprintf(out, "\\u%04x", character);
		else
			fwrite_unlocked(start, 1, text - start, out);
	}
	putc('"', out);
}

static void begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		putc(',', json->out);
	if (json->depth && json->depth <= json->broken_depth && (json->needs_comma || !key))
		fprintf(json->out, "\n%*s", (int)json->depth, "");
	else if (json->needs_comma && json->broken_depth)
		putc(' ', json->out);
	if (key) {
		write_string(json->out, key);
		fputs(json->broken_depth ? ": " : ":", json->out);
	}
	json->needs_comma = true;
}

static void begin_container(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	putc(bracket, json->out);
	json->depth++;
	json->needs_comma = false;
}

static void end_container(struct json *json, char bracket)
{
	putc(bracket, json->out);
	json->needs_comma = true;
	if (!--json->depth)
		putc('\n', json->out);
}

struct json json_begin_document(FILE *out)
{
	struct json json = { .out = out, .broken_depth = 2 };

	json_begin_object(&json, NULL);
	json_u64(&json, "schema", JSON_SCHEMA);
	return json;
}

void json_begin_object(struct json *json, const char *key)
{
	begin_container(json, key, '{');
}

void json_end_object(struct json *json)
{
	end_container(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
	begin_container(json, key, '[');
}

void json_end_array(struct json *json)
{
	end_container(json, ']');
}

void json_string(struct json *json, const char *key, const char *text)
{
	begin_value(json, key);
	if (text)
		write_string(json->out, text);
	else
		fputs("null", json->out);
}

void json_u64(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	fprintf(json->out, "%" PRIu64, value);
}

void json_i64(struct json *json, const char *key, int64_t value)
{
	begin_value(json, key);
	fprintf(json->out, "%" PRId64, value);
}

void json_real(struct json *json, const char *key, double value)
{
	if (!isfinite(value)) {
		json_null(json, key);
		return;
	}
	begin_value(json, key);
	fprintf(json->out, "%.15g", value);
}

void json_thousandths(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	fprintf(json->out, "%" PRIu64 ".%03" PRIu64, value / 1000, value % 1000);
}

void json_address(struct json *json, const char *key, uint64_t address)
{
	begin_value(json, key);
	fprintf(json->out, "\"0x%" PRIx64 "\"", address);
}

void json_bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs(value ? "true" : "false", json->out);
}

void json_verbatim(struct json *json, const char *key, const char *value)
{
	begin_value(json, key);
	fwrite(value, 1, strcspn(value, "\n"), json->out);
}

void json_null(struct json *json, const char *key)
{
	json_string(json, key, NULL);
}

void json_u64_if(struct json *json, const char *key, bool known, uint64_t value)
{
	if (known)
		json_u64(json, key, value);
	else
		json_null(json, key);
}

void json_warnings(struct json *json, const char *key, const warning_vec *warnings)
{
	json_begin_array(json, key);
	vec_for_each(text, warnings)
		json_string(json, NULL, *text);
	json_end_array(json);
}
