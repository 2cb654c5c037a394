// SPDX-License-Identifier: GPL-2.0-or-later
/* Joins the page, its style, its scripts and the data. */
#include <math.h>

#include "output/html/parts.h"
#include "output/text.h"
#include "util/scope.h"

#define LONGEST_TEXT 1000

#define FILE_TEXT(name) ".incbin \"user/output/html/" name "\"\n"
#define EMBED(symbol, files)                                                                       \
	extern const char(symbol)[] __attribute__((visibility("hidden")));                         \
	__asm__(".pushsection .rodata\n" #symbol ":\n" files ".byte 0\n.popsection")

/* clang-format off */
EMBED(html_page, FILE_TEXT("report.html"));
EMBED(html_style, FILE_TEXT("report.css"));
EMBED(html_script, FILE_TEXT("common.js") FILE_TEXT("summary.js") FILE_TEXT("colours.js")
		   FILE_TEXT("flame.js") FILE_TEXT("functions.js") FILE_TEXT("timeline.js")
		   FILE_TEXT("main.js"));
/* clang-format on */

static char *shown_text(const char *text)
{
	char *escaped = text_escaped(text);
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

/* Write @text up to @marker, and return what follows that. */
static const char *write_until(FILE *out, const char *text, const char *marker)
{
	const char *end = strstr(text, marker);

	fwrite(text, 1, end - text, out);
	return end + strlen(marker);
}

void html_write(FILE *out, const struct flame_view *view, struct occupancy *occupancy)
{
	const char *rest = write_until(out, html_page, "@STYLE@");
	struct json json = { .out = out };

	fputs(html_style, out);
	rest = write_until(out, rest, "@DATA@");
	json_begin_object(&json, NULL);
	html_summary(&json, view);
	html_tree(&json, view);
	html_functions(&json, view);
	html_timeline(&json, view->measures.items[0].profile->catalog, occupancy);
	json_end_object(&json);
	rest = write_until(out, rest, "@SCRIPT@");
	fputs(html_script, out);
	fputs(rest, out);
}
