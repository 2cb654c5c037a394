/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_TRACEPOINTS_H
#define IMPORT_PERF_TRACEPOINTS_H

/* The layouts of tracepoint payloads, from the tracefs "format" files that perf embeds. */

#include "model/catalog.h"
#include "util/bytes.h"

enum field_kind {
	FIELD_NUMBER,
	FIELD_POINTER,
	FIELD_TEXT,
	FIELD_TEXT_ELSEWHERE, /* a u32 that gives the offset and length of the text */
	FIELD_OPAQUE
};

struct tracepoint_field {
	uint32_t name;
	uint32_t offset;
	uint32_t size;
	enum field_kind kind;
	bool is_signed;
};

struct tracepoint {
	uint32_t name; /* such as "sched:sched_switch" */
	vec_of(struct tracepoint_field) fields; /* without those common to all */
};

/* A zeroed one is empty. */
struct tracepoints {
	vec_of(struct tracepoint) list;
	struct map by_id; /* the index in the list, plus one */
};

/* Add the formats in a block of tracing data, up to any damage. Names go into @catalog. */
void tracepoints_read(struct tracepoints *tracepoints, struct catalog *catalog, struct bytes data);
void tracepoints_fini(struct tracepoints *tracepoints);

/* By the config of the event's attribute. NULL when the file lacks the format. */
const struct tracepoint *tracepoints_find(const struct tracepoints *tracepoints, uint64_t id);

/* The number in the field called @name of @payload. False when there is none. */
bool tracepoint_number(const struct tracepoint *tracepoint, const struct catalog *catalog,
		       struct bytes payload, const char *name, int64_t *out);

/* The text of that field as a string in @catalog, or 0. */
uint32_t tracepoint_text(const struct tracepoint *tracepoint, struct catalog *catalog,
			 struct bytes payload, const char *name);

/* Write "field=value ..." into @out, as much as fits. */
void tracepoint_describe(const struct tracepoint *tracepoint, const struct catalog *catalog,
			 struct bytes payload, char *out, size_t size);

#endif
