/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_XCTRACE_TABLES_H
#define IMPORT_XCTRACE_TABLES_H

/*
 * Reads the XML that "xctrace export" writes from an Instruments trace. An export is one or more
 * documents, each of them either tables of rows or the trace's table of contents.
 *
 *	xctrace.c	recognizes an export, and reads its documents in turn
 *	document.c	parses each document, and hands its elements to one of the next two
 *	contents.c	takes the counters' names and the machine's facts from the table of contents
 *	cells.c		works out the value of each cell, with stacks.c, and adds each row here
 *	tables.c	keeps the rows, in rows.c, and at the end joins them by time into samples
 *
 * Tables come in any order, so no sample can be sent before every document has been read.
 */

#include "import/xctrace/rows.h"
#include "model/source.h"

extern const struct source_format xctrace_format;

#define XC_MAX_ROW_COUNTERS 64
#define XC_MAX_TABLES 1024

#define XC_SPACE " \t\r\n"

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

	/* Indices in the catalog, set by xc_name_counters(). */
	uint32_t weight_counter;
	uint32_t counters[XC_MAX_ROW_COUNTERS];
};

struct xc_thread {
	int32_t pid;
	int32_t tid;
	uint32_t name;
	uint32_t process_name;
	bool announced; /* its name has been sent */
};

struct xc_tables {
	struct catalog *catalog;
	vec_of(struct xc_table) list;
	struct xc_rows rows;
	u64_vec counts; /* the rows' lists of counts, end to end; entry 0 is unused */

	/* Private. */
	vec_of(struct xc_thread) threads; /* 0 is unknown */
	struct map thread_ids;
};

void xc_tables_init(struct xc_tables *tables, struct catalog *catalog);
void xc_tables_fini(struct xc_tables *tables);

/* The number by which rows refer to @thread, which is added if it is new. */
uint32_t xc_tables_thread(struct xc_tables *tables, struct xc_thread thread);

int xc_tables_send(struct xc_tables *tables, struct sink *sink, struct error *err);

/* XC_SCHEMA_COUNT for a table that holds no samples. */
enum xc_schema xc_schema_named(const char *name);

/* The value of the attribute @name in expat's list, or NULL. */
static inline const char *xc_attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2) {
		if (!strcmp(attributes[0], name))
			return attributes[1];
	}
	return NULL;
}

#endif
