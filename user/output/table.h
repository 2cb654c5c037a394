/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_TABLE_H
#define OUTPUT_TABLE_H

/*
 * output/ writes finished views, with a file or folder for each command or export format. Most use
 * this table, which can be written for a terminal, or as CSV, JSON or Markdown. Add the columns,
 * then the cells from left to right, row after row. It copies every string.
 */

#include "output/json.h"
#include "output/text.h"
#include "util/arena.h"
#include "util/error.h"

enum table_format {
	FORMAT_TABLE,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_MARKDOWN,
	FORMAT_JUNIT, /* this and the next are diff's, and hold tables as a terminal shows them */
	FORMAT_KTAP
};

enum column_flags {
	COLUMN_LEFT = 1, /* text, not numbers */
	COLUMN_NAME = 2, /* text that may be cut to fit the terminal */
	COLUMN_OPTIONAL = 4, /* left out of a terminal that is too narrow, rightmost first */
	COLUMN_LAST_TO_GO = 8, /* the same, once no optional column is left */
};

struct table_column {
	char *key;
	char *title;
	unsigned int flags;
};

enum cell_kind {
	CELL_UNKNOWN,
	CELL_TEXT,
	CELL_COUNT,
	CELL_SIGNED,
	CELL_REAL,
	CELL_BOOL
};

struct table_cell {
	enum cell_kind kind;
	enum text_style style;
	union {
		const char *text;
		uint64_t count;
		int64_t number;
		double real;
	};
	const char *shown; /* for people */
};

/* A zeroed table is empty. */
struct table {
	vec_of(struct table_column) columns;
	vec_of(struct table_cell) cells;
	struct arena texts; /* of the cells */
	bool continues; /* rows of a table whose titles are already out: for a terminal, and CSV */
};

void table_fini(struct table *table);
#define auto_table __attribute__((cleanup(table_fini)))

/* CSV and JSON have the columns with a @key; a terminal and Markdown have those with a @title. */
void table_column(struct table *table, const char *key, const char *title, unsigned int flags);

void table_unknown(struct table *table); /* "-" for people, empty in CSV, null in JSON */
void table_text(struct table *table, const char *text); /* NULL is unknown */
void table_count(struct table *table, uint64_t count);
void table_count_if(struct table *table, bool known, uint64_t count);
void table_signed(struct table *table, int64_t number, int64_t unknown); /* such as a pid, and -1 */
void table_real(struct table *table, double value); /* NAN is unknown */
void table_fixed(struct table *table, double value, int decimals); /* the same */
void table_bool(struct table *table, bool value);
void table_duration(struct table *table, uint64_t ns);
void table_amount(struct table *table, uint64_t value, bool nanoseconds, bool is_lower_bound);
void table_percent(struct table *table, uint64_t part, uint64_t whole);

/* Change how people see the last cell. */
void table_show_as(struct table *table, const char *format, ...) printf_like(2, 3);
void table_style(struct table *table, enum text_style style);

/*
 * Order the rows by a column of numbers, largest first. @name is its key, perhaps without "_ns". A
 * failure lists the names.
 */
int table_sort(struct table *table, const char *name, struct error *err);

/* Drop all rows but the first @count. */
void table_keep_rows(struct table *table, size_t count);

/* As JSON, it is the document {"schema": 1, "rows": [...]}. */
void table_write(const struct table *table, enum table_format format,
		 const struct terminal *terminal);

/* The rows as the array @key, an object each, inside a larger document. */
void table_write_json(const struct table *table, const char *key, struct json *json);

/* One row's cells, as members of the object that is open. */
void table_write_json_members(const struct table *table, size_t row, struct json *json);

/* Text that Markdown shows as it is, in a table or in prose. */
void markdown_write(FILE *out, const char *text);

#endif
