// SPDX-License-Identifier: GPL-2.0-or-later
/* A suite as JUnit's XML: a test case for each benchmark. */
#include "output/diff/suite.h"
#include "util/alloc.h"
#include "util/scope.h"

static void write_lines(FILE *out, const char *text)
{
	auto_free char *copy = alloc_string(text);

	for (char *rest = copy; rest && *rest;) {
		text_write_xml(out, strsep(&rest, "\n"), SIZE_MAX);
		putc('\n', out);
	}
}

/* Some readers show the attribute, and others the text. */
static void write_fault(FILE *out, const char *element, const char *message)
{
	fprintf(out, "      <%s message=\"", element);
	text_write_xml(out, message, SIZE_MAX);
	fputs("\">", out);
	text_write_xml(out, message, SIZE_MAX);
	fprintf(out, "</%s>\n", element);
}

static void write_case(FILE *out, const struct benchmark *benchmark)
{
	fputs("    <testcase classname=\"pmccollect\" name=\"", out);
	text_write_xml(out, benchmark->name, SIZE_MAX);
	fputs("\">\n", out);
	if (benchmark->problem)
		write_fault(out, "error", benchmark->problem);
	else if (benchmark_outcome(benchmark) == OUTCOME_FAILED)
		write_fault(out, "failure", benchmark->verdict);
	if (benchmark->details) {
		fputs("      <system-out>", out);
		write_lines(out, benchmark->verdict ?: "");
		vec_for_each(caution, &benchmark->cautions) {
			fputs("warning: ", out);
			write_lines(out, *caution);
		}
		write_lines(out, benchmark->details);
		fputs("</system-out>\n", out);
	}
	fputs("    </testcase>\n", out);
}

void suite_write_junit(const struct suite *suite, FILE *out)
{
	auto_free char *counts = alloc_printf(
		"tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", suite->benchmarks.count,
		suite_count(suite, OUTCOME_FAILED), suite_count(suite, OUTCOME_NO_VERDICT));

	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
	fprintf(out, "<testsuites %s>\n  <testsuite name=\"pmccollect\" %s skipped=\"0\">\n",
		counts, counts);
	vec_for_each(benchmark, &suite->benchmarks)
		write_case(out, benchmark);
	fputs("  </testsuite>\n</testsuites>\n", out);
}
