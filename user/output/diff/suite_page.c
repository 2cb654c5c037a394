// SPDX-License-Identifier: GPL-2.0-or-later
/* A suite for people: on a terminal, or as Markdown. */
#include "output/diff/cells.h"
#include "output/diff/page.h"
#include "output/diff/suite.h"
#include "util/alloc.h"
#include "util/scope.h"

/* GitHub refuses a comment of over 65,536 characters. It has the details and four other parts. */
#define MARKDOWN_DETAILS_BYTES 30000
#define MARKDOWN_PART_BYTES 8500

const char *benchmark_outcome_name(const struct benchmark *benchmark)
{
	static const char *const names[OUTCOME_COUNT] = {
		[OUTCOME_FAILED] = "failed",	   [OUTCOME_NO_VERDICT] = "no_verdict",
		[OUTCOME_CHANGED] = "changed",	   [OUTCOME_UNTESTED] = "untested",
		[OUTCOME_UNCHANGED] = "unchanged",
	};

	return names[benchmark_outcome(benchmark)];
}

char *suite_summary(const struct suite *suite)
{
	static const char *const phrases[OUTCOME_COUNT] = {
		[OUTCOME_FAILED] = "failed the gate",
		[OUTCOME_NO_VERDICT] = "without a verdict",
		[OUTCOME_CHANGED] = "changed",
		[OUTCOME_UNTESTED] = "with one run a side, so not tested against noise",
		[OUTCOME_UNCHANGED] = "without a significant change",
	};
	size_t total = suite->benchmarks.count, unresolved = 0;
	auto_free char *text = alloc_printf("%zu benchmark%s", total, plural(total));
	const char *separator = ": ";

	for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
		size_t count = suite_count(suite, outcome);
		auto_free char *before = count ? text : NULL;

		if (!count)
			continue;
		text = alloc_printf("%s%s%zu %s%s", before, separator, count, phrases[outcome],
				    outcome == OUTCOME_CHANGED && suite->has_gates ? " but passed" :
										     "");
		separator = "; ";
	}
	vec_for_each(benchmark, &suite->benchmarks)
		unresolved += benchmark_is_unresolved(benchmark);
	if (unresolved)
		return alloc_printf("%s. Noise could hide a failure in %zu of them.", text,
				    unresolved);
	return alloc_printf("%s.", text);
}

/* The watched totals of the benchmarks whose outcomes are from @first to @last. */
static void write_totals(struct page *page, const struct suite *suite, enum benchmark_outcome first,
			 enum benchmark_outcome last)
{
	bool is_lost = false, is_borderline = false;
	auto_table struct table table = { 0 };

	table_column(&table, NULL, "benchmark", COLUMN_NAME);
	table_column(&table, NULL, "total", COLUMN_NAME);
	t_test_columns(&table);
	table_column(&table, NULL, suite->has_gates ? "gate" : "", COLUMN_LEFT);
	vec_for_each(benchmark, &suite->benchmarks) {
		if (benchmark_outcome(benchmark) < first || benchmark_outcome(benchmark) > last)
			continue;
		if (benchmark->problem) {
			table_text(&table, benchmark->name);
			for (size_t i = 2; i < table.columns.count; i++)
				table_unknown(&table);
			table_text(&table, "no verdict");
			table_style(&table, STYLE_YELLOW);
			continue;
		}
		vec_for_each(total, &benchmark->totals) {
			if (!total->is_watched)
				continue;
			table_text(&table, benchmark->name);
			table_text(&table, total->counter);
			t_test_cells(&table, &total->test, total->unit, NULL);
			table_text(&table, !suite->has_gates ? "" :
					   total->failed     ? "failed" :
					   total->unresolved ? "passed, noisy" :
							       "passed");
			table_style(&table, total->failed ? STYLE_RED : STYLE_PLAIN);
			is_lost |= t_test_is_lost_among_many(&total->test);
			is_borderline |= t_test_is_borderline(&total->test);
		}
	}
	if (table.cells.count)
		page_table(page, &table);
	if (is_lost)
		page_prose(
			page, "",
			"(1) Taken alone, this benchmark's change would be significant. But chance does that to one unchanged benchmark in twenty, and among this many it does not stand out.");
	if (is_borderline)
		page_prose(page, "", FOOTNOTE_BORDERLINE);
}

static void write_about(struct page *page, const char *markup, const struct benchmark *benchmark,
			const char *text)
{
	auto_free char *line = alloc_printf("%s: %s", benchmark->name, text);

	page_prose(page, markup, line);
}

static void write_details(struct page *page, const struct suite *suite, size_t room)
{
	size_t left_out = 0;

	vec_for_each(benchmark, &suite->benchmarks) {
		enum benchmark_outcome outcome = benchmark_outcome(benchmark);
		size_t size;

		if (outcome != OUTCOME_FAILED && outcome != OUTCOME_CHANGED)
			continue;
		size = strlen(benchmark->details) + strlen(benchmark->name) +
		       strlen("#### : changed\n\n\n");
		if (left_out || size > room) {
			left_out++;
			continue;
		}
		room -= size;
		write_about(page, "#### ", benchmark, benchmark_outcome_name(benchmark));
		page_verbatim(page, benchmark->details);
	}
	if (left_out) {
		auto_free char *note = alloc_printf(
			"There is no room for the other %zu; lower --top, or use another format.",
			left_out);

		page_prose(page, "", note);
	}
}

static void write_changed(struct page *page, const struct suite *suite)
{
	write_totals(page, suite, OUTCOME_FAILED, OUTCOME_UNTESTED);
}

static void write_unchanged(struct page *page, const struct suite *suite)
{
	write_totals(page, suite, OUTCOME_UNCHANGED, OUTCOME_UNCHANGED);
}

static void write_verdicts(struct page *page, const struct suite *suite)
{
	vec_for_each(benchmark, &suite->benchmarks) {
		if (benchmark->problem)
			write_about(page, "**No verdict** - ", benchmark, benchmark->problem);
		else if (benchmark_outcome(benchmark) == OUTCOME_FAILED)
			write_about(page, "**Regression** - ", benchmark, benchmark->verdict);
		else if (benchmark_is_unresolved(benchmark))
			write_about(page, "**Noisy** - ", benchmark, benchmark->verdict);
	}
}

static void write_cautions(struct page *page, const struct suite *suite)
{
	vec_for_each(benchmark, &suite->benchmarks) {
		vec_for_each(caution, &benchmark->cautions)
			write_about(page, "> **Warning:** ", benchmark, *caution);
	}
}

/* As many whole lines of it as there is room for. */
static void write_part(struct page *page, const struct suite *suite,
		       void (*write)(struct page *page, const struct suite *suite))
{
	auto_free char *text = NULL;
	size_t size;
	struct terminal memory = { .file = alloc_stream(&text, &size) };

	write(&(struct page){ .terminal = &memory, .format = page->format }, suite);
	if (fclose(memory.file))
		memory_exhausted();
	if (size > MARKDOWN_PART_BYTES) {
		char *last = memrchr(text, '\n', MARKDOWN_PART_BYTES);

		*(last ? last + 1 : text) = '\0';
	}
	if (*text)
		page_verbatim(page, text);
	if (size > MARKDOWN_PART_BYTES)
		page_prose(page, "", "There is no room for the rest; use another format.");
}

static void write_markdown(struct page *page, const struct suite *suite)
{
	auto_free char *summary = suite_summary(suite);
	size_t cautions = 0;

	page_prose(page, "### ", summary);
	write_part(page, suite, write_changed);
	write_part(page, suite, write_verdicts);
	vec_for_each(benchmark, &suite->benchmarks)
		cautions += benchmark->cautions.count;
	if (cautions) {
		auto_free char *title = alloc_printf("<details><summary>%zu warning%s</summary>\n",
						     cautions, plural(cautions));

		page_verbatim(page, title);
		write_part(page, suite, write_cautions);
		page_verbatim(page, "</details>\n");
	}
	if (suite_count(suite, OUTCOME_FAILED) || suite_count(suite, OUTCOME_CHANGED)) {
		page_verbatim(page, "<details><summary>What changed in each</summary>\n");
		write_details(page, suite, MARKDOWN_DETAILS_BYTES);
		page_verbatim(page, "</details>\n");
	}
	if (suite_count(suite, OUTCOME_UNCHANGED)) {
		page_verbatim(page, "<details><summary>Without a significant change</summary>\n");
		write_part(page, suite, write_unchanged);
		page_verbatim(page, "</details>\n");
	}
}

void suite_write_page(const struct suite *suite, enum table_format format,
		      const struct terminal *terminal)
{
	struct page page = { .terminal = terminal, .format = format };

	if (format == FORMAT_MARKDOWN) {
		write_markdown(&page, suite);
		return;
	}
	write_totals(&page, suite, OUTCOME_FAILED, OUTCOME_UNCHANGED);
	write_details(&page, suite, SIZE_MAX);
}
