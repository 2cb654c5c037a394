// SPDX-License-Identifier: GPL-2.0-or-later
#include "history/page.h"

#include "history/chart.h"
#include "history/wording.h"
#include "util/scope.h"

static const char page_head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	"<title>pmccollect history</title>\n<style>\n"
	":root { color-scheme: light dark; --accent: #2760c9; --worse: #bb2d22; --better: #17753a; }\n"
	"@media (prefers-color-scheme: dark) {\n"
	" :root { --accent: #7caeff; --worse: #ff8d82; --better: #6fd694; } }\n"
	"body { max-width: 1200px; margin: auto; padding: 20px 24px; overflow-wrap: anywhere;\n"
	" font: 14px/1.45 system-ui, 'DejaVu Sans', sans-serif; }\n"
	"h1 { font-size: 20px; } h2 { font-size: 17px; margin: 28px 0 0; border-bottom: 1px solid #8885; }\n"
	"h3 { font-size: 14px; margin: 12px 0 0; } small { font-weight: 400; opacity: 0.75; }\n"
	"a { color: var(--accent); } .worse { color: var(--worse); } .better { color: var(--better); }\n"
	".warning { padding: 8px 12px; border-left: 4px solid #d99a00; background: #d99a0028; }\n"
	"table { width: 100%; border-collapse: collapse; } td { border-top: 1px solid #8885; }\n"
	"th, td { padding: 3px 8px; text-align: left; vertical-align: top; min-width: 6em; }\n"
	"td small { display: block; } svg { width: 100%; font-size: 12px; fill: currentColor; }\n"
	".grid { stroke: #8885; } rect { opacity: 0.2; } g text { font-weight: 700; }\n"
	"polyline { fill: none; stroke: currentColor; stroke-width: 1.5; }\n"
	"circle { fill: var(--accent); opacity: 0.7; stroke: transparent; stroke-width: 6; }\n"
	"circle:hover { opacity: 1; stroke: var(--accent); }\n"
	".outlier { fill: transparent; stroke: var(--accent); stroke-width: 1.2; }\n"
	"figure { margin: 0; overflow-x: auto; } svg { min-width: 900px; }\n"
	"th { white-space: nowrap; }\n"
	"@media (max-width: 700px) { th { display: none; } td { border: 0; min-width: 0; }\n"
	" tr { display: flex; flex-wrap: wrap; } tr + tr { border-top: 1px solid #8885; } }\n"
	"</style>\n</head>\n<body>\n<h1>pmccollect history</h1>\n";

static const char page_legend[] =
	"<p><small>Dots are results: point at one for its commit. The line is the level without noise, "
	"and a band shows where it changed. A ring is an outlier, at the edge if it is off the scale. "
	"Axes do not start at zero.</small></p>\n";

static void write_between(FILE *out, const char *open, const char *text, const char *close)
{
	fputs(open, out);
	text_write_xml(out, text, SIZE_MAX);
	fputs(close, out);
}

static void write_change(FILE *out, const struct trend *trend, size_t number,
			 const struct trend_change *change)
{
	auto_free char *title = trend_title(trend), *place = change_place(trend, change);
	auto_free char *functions = change_functions(change);
	scoped(warnings_fini) warning_vec notes = { 0 };

	fprintf(out, "<tr><td><a href=\"#chart%zu\">", number);
	write_between(out, "", trend->benchmark, "</a></td>");
	write_between(out, "<td>", title, "</td>");
	write_between(out, "<td>", shift_kind_names[change->shift->kind], "</td>");
	write_between(out, "<td>", place, "</td>");
	fprintf(out, "<td class=\"%s\">%s</td>", shift_class(change->shift),
		text_change(shift_percent(change->shift)).text);
	write_between(out, "<td>", functions ?: "-", "");
	change_notes(trend, change, &notes);
	vec_for_each(note, &notes)
		write_between(out, "<small>", *note, "</small>");
	fputs("</td></tr>\n", out);
}

static void write_changes(FILE *out, const struct trends *trends)
{
	if (!vec_any(trend, &trends->all, trend->changes.count))
		return;
	fputs("<table>\n<tr><th>benchmark</th><th>counter</th><th>kind</th><th>commit</th>"
	      "<th>change</th><th>functions</th></tr>\n",
	      out);
	vec_for_each(trend, &trends->all) {
		vec_for_each(change, &trend->changes)
			write_change(out, trend, trend - trends->all.items, change);
	}
	fputs("</table>\n", out);
}

void trends_write_page(const struct trends *trends, FILE *out)
{
	auto_free char *headline = trends_headline(trends);

	fputs(page_head, out);
	vec_for_each(warning, trends->warnings)
		write_between(out, "<p class=\"warning\">", *warning, "</p>\n");
	write_between(out, "<p>", headline, "</p>\n");
	write_changes(out, trends);
	fputs(page_legend, out);
	for (size_t i = 0; i < trends->all.count; i++) {
		const struct trend *trend = &trends->all.items[i];
		auto_free char *title = trend_title(trend);

		if (!i || trend->benchmark != trend[-1].benchmark)
			write_between(out, "<h2>", trend->benchmark, "</h2>\n");
		fprintf(out, "<h3 id=\"chart%zu\">", i);
		text_write_xml(out, title, SIZE_MAX);
		if (trend->fit.is_judged)
			fprintf(out, " <small>noise %s%%</small></h3>\n",
				text_real(trend->fit.noise_percent).text);
		else
			fputs(" <small>too few results to judge</small></h3>\n", out);
		fputs("<figure>", out);
		chart_write(out, trend, trends->commit_count);
		fputs("</figure>\n", out);
	}
	fputs("</body>\n</html>\n", out);
}
