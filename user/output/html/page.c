// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/html/page.h"

#include "util/scope.h"

#define MOST_DATA_BYTES 9850000 /* the rest of 10 MB is for the scripts and the style */
#define DATA_BYTES 9800000 /* what the other parts leave of this is for narrowing */
#define LEAST_ROOM 2000000 /* for the parts that can be coarsened */
#define TREE_BYTES 4500000
#define SOURCE_BYTES 1000000

#define FILE_TEXT(name) ".incbin \"user/output/html/" name "\"\n"
#define EMBED(symbol, files)                                                                       \
	extern const char(symbol)[] __attribute__((visibility("hidden")));                         \
	__asm__(".pushsection .rodata\n" #symbol ":\n" files ".byte 0\n.popsection")

/* clang-format off */
EMBED(html_page, FILE_TEXT("report.html"));
EMBED(html_style, FILE_TEXT("report.css"));
EMBED(html_script, FILE_TEXT("common.js") FILE_TEXT("model.js") FILE_TEXT("split.js")
		   FILE_TEXT("state.js") FILE_TEXT("narrowing.js") FILE_TEXT("summary.js")
		   FILE_TEXT("colours.js") FILE_TEXT("flame.js") FILE_TEXT("metrics.js")
		   FILE_TEXT("columns.js") FILE_TEXT("functions.js") FILE_TEXT("details.js")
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

void html_report_init(struct html_report *report, struct functions *functions,
		      const struct filter *filter, const struct flame_options *options,
		      bool narrows)
{
	*report = (struct html_report){ .sink = narrows ? &report->bins.sink :
							  &report->occupancy.sink };
	occupancy_init(&report->occupancy, functions->catalog, filter);
	time_bins_init(&report->bins, functions, filter, options->wakers, &report->occupancy.sink);
}

void html_report_fini(struct html_report *report)
{
	vec_for_each(path, &report->embedded.paths)
		free(*path);
	vec_fini(&report->embedded.paths);
	time_bins_fini(&report->bins);
	occupancy_fini(&report->occupancy);
}

static size_t room_in(struct html_draft *data)
{
	return DATA_BYTES - MIN(html_draft_size(data), DATA_BYTES);
}

static int refuse_size(struct error *err)
{
	return fail(
		err, EFBIG,
		"the input's facts and the names of its counters and contexts do not fit in a page of 10 MB: use --format svg, or 'pmccollect report'");
}

static int write_data(struct html_draft *data, struct html_report *report, struct flame_view *view,
		      struct error *err)
{
	bool narrows = report->sink == &report->bins.sink && !report->bins.entries.too_large;
	scoped(html_model_fini) struct html_model model;
	struct json *json = &data->json;

	if (html_model_init(&model, view, narrows ? &report->bins : NULL, err) < 0)
		return error_result(err);
	html_summary(json, &model);
	html_timeline(json, model.profile->catalog, &report->occupancy);
	if (html_contexts(json, view, err) < 0)
		return error_result(err);
	if (room_in(data) < LEAST_ROOM)
		return refuse_size(err);
	if (html_tree(json, &model, MIN(TREE_BYTES, room_in(data) / 2), err) < 0)
		return error_result(err);
	if (report->source)
		html_source(json, &model, report->source, MIN(SOURCE_BYTES, room_in(data) / 2),
			    &report->embedded);
	/* Last, since looking for names and source adds to them. */
	html_texts(json, "input_warnings", &model.profile->catalog->warnings);
	if (narrows)
		html_narrowing(json, &model, &report->bins, room_in(data));
	return html_draft_size(data) > MOST_DATA_BYTES ? refuse_size(err) : 0;
}

int html_write(FILE *out, struct html_report *report, struct flame_view *view, struct error *err)
{
	scoped(html_draft_fini) struct html_draft data;
	const char *rest;

	html_draft_init(&data);
	if (write_data(&data, report, view, err) < 0)
		return error_result(err);
	rest = write_until(out, html_page, "@STYLE@");
	fputs(html_style, out);
	rest = write_until(out, rest, "@DATA@");
	html_draft_keep(&data, &(struct json){ .out = out }, NULL);
	rest = write_until(out, rest, "@SCRIPT@");
	fputs(html_script, out);
	fputs(rest, out);
	return 0;
}
