/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_JSON_H
#define OUTPUT_JSON_H

/*
 * A streaming JSON writer. Each call takes the member's @key, which is NULL inside an array and for
 * the outermost value. Strings are always valid UTF-8, and safe inside an HTML script element.
 */

#include <stdio.h>

#include "model/warnings.h"

#define JSON_SCHEMA 1

struct json {
	FILE *out;
	unsigned int broken_depth; /* members down to this depth each start a line */
	unsigned int depth;
	bool needs_comma;
};

/* Start the object that a command prints, with its "schema". End it with json_end_object(). */
struct json json_begin_document(FILE *out);

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

void json_string(struct json *json, const char *key, const char *text); /* NULL gives null */
void json_u64(struct json *json, const char *key, uint64_t value);
void json_i64(struct json *json, const char *key, int64_t value);
void json_real(struct json *json, const char *key, double value); /* NAN gives null */
void json_thousandths(struct json *json, const char *key, uint64_t value); /* 1234 gives 1.234 */
void json_address(struct json *json, const char *key, uint64_t address);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);
void json_verbatim(struct json *json, const char *key, const char *value); /* one line of JSON */

/* The value if it is @known, else null. */
void json_u64_if(struct json *json, const char *key, bool known, uint64_t value);

void json_warnings(struct json *json, const char *key, const warning_vec *warnings);

#endif
