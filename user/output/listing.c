// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/listing.h"

#include "util/alloc.h"
#include "util/scope.h"

#define MAX_ROWS_SHOWN_WHOLE 150
#define CONTEXT_ROWS 3
#define TAB_WIDTH 4

void listing_marker(struct table *table, size_t from_last, const char *text)
{
	for (size_t left = table->columns.count; left--;) {
		table_text(table, left == from_last ? text : "");
		table_style(table, STYLE_DIM);
	}
}

bool *listing_choose(const bool *has_count, size_t count, bool all)
{
	bool *shown = alloc_zeroed(count, sizeof(*shown));

	for (size_t row = 0; row < count; row++) {
		if (!all && count > MAX_ROWS_SHOWN_WHOLE && !has_count[row])
			continue;
		for (size_t near = row - MIN(row, CONTEXT_ROWS);
		     near <= row + CONTEXT_ROWS && near < count; near++)
			shown[near] = true;
	}
	return shown;
}

char *listing_expand_tabs(const char *text)
{
	byte_vec out = { 0 };

	for (; *text; text++) {
		do
			vec_push(&out, *text == '\t' ? ' ' : *text);
		while (*text == '\t' && out.count % TAB_WIDTH);
	}
	vec_push(&out, '\0');
	return (char *)out.items;
}

void listing_source_cell(struct table *table, const char *text)
{
	auto_free char *expanded = listing_expand_tabs(text);

	table_text(table, expanded);
}
