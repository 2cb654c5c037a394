// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/page.h"

#include "output/html/data.h"

#define FILE_TEXT(name) ".incbin \"user/output/html/" name "\"\n"
#define EMBED(symbol, files)                                                                       \
	extern const char(symbol)[] __attribute__((visibility("hidden")));                         \
	__asm__(".pushsection .rodata\n" #symbol ":\n" files ".byte 0\n.popsection")

/* clang-format off */
EMBED(html_page, FILE_TEXT("report.html"));
EMBED(html_style, FILE_TEXT("report.css"));
EMBED(html_script, FILE_TEXT("common.js") FILE_TEXT("summary.js") FILE_TEXT("colours.js")
		   FILE_TEXT("flame.js") FILE_TEXT("metrics.js") FILE_TEXT("functions.js")
		   FILE_TEXT("timeline.js") FILE_TEXT("meters.js") FILE_TEXT("contexts.js")
		   FILE_TEXT("main.js"));
/* clang-format on */

/* Write @text up to @marker, and return what follows that. */
static const char *write_until(FILE *out, const char *text, const char *marker)
{
	const char *end = strstr(text, marker);

	fwrite(text, 1, end - text, out);
	return end + strlen(marker);
}

int html_write(FILE *out, const struct flame_view *view, struct occupancy *occupancy,
	       struct error *err)
{
	const char *rest = write_until(out, html_page, "@STYLE@");
	struct json json = { .out = out };

	fputs(html_style, out);
	rest = write_until(out, rest, "@DATA@");
	json_begin_object(&json, NULL);
	html_summary(&json, view);
	html_tree(&json, view);
	if (html_functions(&json, view, err) < 0 || html_contexts(&json, view, err) < 0)
		return error_result(err);
	html_timeline(&json, view->measures.items[0].profile->catalog, occupancy);
	json_end_object(&json);
	rest = write_until(out, rest, "@SCRIPT@");
	fputs(html_script, out);
	fputs(rest, out);
	return 0;
}
