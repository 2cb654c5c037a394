/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_XCTRACE_EXPORT_H
#define IMPORT_XCTRACE_EXPORT_H

/*
 * What the documents of an "xctrace export" hold, reduced to ids and numbers. Tables come in any
 * order and are joined by time, so samples are sent only once every document has been read.
 */

#include "import/xctrace/rows.h"
#include "model/source.h"

#define XC_MAX_NESTING 64
#define XC_MAX_TEXT_BYTES (1U << 20)
#define XC_MAX_FRAMES 8192
#define XC_MAX_ROW_COUNTERS 64
#define XC_MAX_TABLES 1024

/* Where several tables have the same sample, the earliest here gives its stack. */
enum xc_schema {
	XC_TIME_PROFILE,
	XC_CPU_PROFILE,
	XC_COUNTERS_PROFILE,
	XC_TIME_SAMPLE,
	XC_CORE_COUNTERS, /* cumulative */
	XC_SCHEMA_COUNT
};

enum xc_weight {
	XC_WEIGHT_NONE,
	XC_WEIGHT_TIME,
	XC_WEIGHT_CYCLES,
	XC_WEIGHT_EVENTS
};

/* A table's place in its trace, counted from 1; 0 when unknown. */
struct xc_place {
	uint32_t run;
	uint32_t index;
	enum xc_schema schema;
};

struct xc_table {
	struct xc_place place;
	enum xc_weight weight;
	uint32_t width; /* of its rows' counter lists */

	/* Set by xc_name_counters(). */
	uint32_t weight_counter;
	uint32_t counters[XC_MAX_ROW_COUNTERS];
};

/* A table of counters, as the table of contents lists it. Names are string ids. */
struct xc_listing {
	struct xc_place place;
	uint32_t trigger;
	id_vec labels;
};

struct xc_thread {
	int32_t pid;
	int32_t tid;
	uint32_t name;
	uint32_t process_name;
	bool announced;
};

struct xc_export {
	struct catalog *catalog;
	vec_of(struct xc_table) tables;
	vec_of(struct xc_listing) listings;
	id_vec legend; /* the MetricTable's labels */
	vec_of(struct xc_thread) threads; /* 0 is unknown */
	struct map thread_ids;
	struct xc_rows rows;
	u64_vec counts;
	uint32_t other_schema; /* the name of a table that was skipped */
};

extern const struct source_format xctrace_format;

/* XC_SCHEMA_COUNT for a table that holds no samples. */
enum xc_schema xc_schema_named(const char *name);

/* The value of the attribute @name in expat's list, or NULL. */
const char *xc_attribute(const char **attributes, const char *name);

/* Add a table of contents, or exported tables. */
int xc_read_document(struct xc_export *export, struct stream *stream, struct error *err);

/* Take an element of the table of contents. @place starts zeroed and follows the elements. */
void xc_take_contents(struct xc_export *export, struct xc_place *place, const char *name,
		      const char **attributes);

/* Add each table's counters to the catalog. */
int xc_name_counters(struct xc_export *export, struct error *err);

int xc_send_samples(struct xc_export *export, struct sink *sink, struct error *err);

#endif
