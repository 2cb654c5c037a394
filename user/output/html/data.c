// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/data.h"

#include <math.h>
#include <string.h>

#include "output/text.h"
#include "util/alloc.h"
#include "util/scope.h"

#define LONGEST_TEXT 1000

static char *shown_text(const char *text)
{
	auto_free char *start = alloc_printf("%.*s", 2 * LONGEST_TEXT, text);
	char *escaped = text_escaped(start);
	size_t end = LONGEST_TEXT - sizeof("..");

	if (strlen(escaped) > LONGEST_TEXT) {
		while ((escaped[end] & 0xc0) == 0x80)
			end--;
		memcpy(escaped + end, "..", sizeof(".."));
	}
	return escaped;
}

void html_text(struct json *json, const char *key, const char *text)
{
	auto_free char *shown = text ? shown_text(text) : NULL;

	json_string(json, key, shown);
}

size_t html_text_size(const char *text)
{
	auto_free char *shown = shown_text(text ? text : "");
	size_t size = sizeof("null");

	for (const char *at = shown; *at; at++)
		size += strchr("<\"\\", *at) ? strlen("\\u003c") : 1;
	return size;
}

size_t html_number_size(double value)
{
	if (value != floor(value) || value >= 1e15)
		return sizeof("1.23456789012345e+100");
	return 2 + (value >= 1 ? (size_t)log10(value) : 0);
}

size_t html_matched_index(const struct flame_view *view, size_t column)
{
	size_t index = 0;

	while (view->matching->counters.items[index].index[SIDE_NEW] !=
	       view->measures.items[column].counter)
		index++;
	return index;
}
