/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_FIREFOX_TABLES_H
#define OUTPUT_FIREFOX_TABLES_H

/* The tables that all threads of a Firefox profile share: stacks, frames, functions and strings. */

#include "analyse/views/source_frames.h"
#include "output/json.h"
#include "util/numbering.h"

/* The format keeps a table as one array for each column. @row is declared as the index. */
#define firefox_column(json, key, row, length, write_cell)                                         \
	do {                                                                                       \
		json_begin_array(json, key);                                                       \
		for (size_t row = 0; row < (length); row++)                                        \
			write_cell;                                                                \
		json_end_array(json);                                                              \
	} while (0)

enum firefox_category {
	CATEGORY_OTHER,
	CATEGORY_USER,
	CATEGORY_KERNEL,
	CATEGORY_GENERATED,
	CATEGORY_REGION,
	CATEGORY_WAIT,
	CATEGORY_LOSS,
	CATEGORY_COUNT
};

struct firefox_stack {
	uint32_t prefix; /* plus one */
	uint32_t frame;
};

/* Zero it, and set ->sources.functions. */
struct firefox_tables {
	struct source_frames sources;
	vec_of(struct firefox_stack) stacks;

	/* Private. */
	id_vec stack_ids; /* by the code's stack; plus one */
	id_vec inline_depths; /* by frame of the sources */
	struct numbering strings;
};

void firefox_tables_fini(struct firefox_tables *tables);

/* The index that stands for the catalog's @stack, which is not 0, or for its @string. */
uint32_t firefox_stack_index(struct firefox_tables *tables, uint32_t stack);
uint32_t firefox_string_index(struct firefox_tables *tables, uint32_t string);

/* A name, escaped, since profiler-cli prints it to a terminal as it is. */
void firefox_text(struct json *json, const char *key, const char *text);

/* The members "libs" and "shared". No index may be new after this. */
void firefox_tables_write(struct firefox_tables *tables, struct json *json);

#endif
