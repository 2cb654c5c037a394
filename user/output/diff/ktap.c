// SPDX-License-Identifier: GPL-2.0-or-later
/* A suite as KTAP version 1, the kernel's format for test results: a test for each benchmark. */
#include "output/diff/suite.h"
#include "util/alloc.h"
#include "util/scope.h"

#define INDENT "    "

/* Each starts with our own @label, since "# Subtest:" would start a test. */
static void write_diagnostics(FILE *out, const char *label, const char *text)
{
	auto_free char *copy = alloc_string(text ?: "");

	for (char *rest = copy; rest && *rest;) {
		fprintf(out, INDENT "# %s", label);
		text_write(out, strsep(&rest, "\n"));
		putc('\n', out);
	}
}

/* KTAP has no escapes. A '#' would start a directive such as SKIP, and a leading "- " is dropped. */
static void write_name(FILE *out, const char *name)
{
	auto_free char *escaped = text_escaped(name);

	for (const char *at = escaped; *at; at++) {
		if (*at == '#' || (at == escaped && *at == '-') || (*at == ' ' && !at[1]))
			fprintf(out, "\\x%02x", *at);
		else
			putc(*at, out);
	}
}

void suite_write_ktap(const struct suite *suite, FILE *out)
{
	size_t number = 0;
	bool all_pass = true;

	fputs("KTAP version 1\n1..1\n" INDENT "KTAP version 1\n" INDENT "# Subtest: benchmarks\n",
	      out);
	fprintf(out, INDENT "1..%zu\n", suite->benchmarks.count);
	vec_for_each(benchmark, &suite->benchmarks) {
		bool passes = benchmark_outcome(benchmark) > OUTCOME_NO_VERDICT;

		write_diagnostics(out, "| ", benchmark->details);
		vec_for_each(caution, &benchmark->cautions)
			write_diagnostics(out, "warning: ", *caution);
		write_diagnostics(out, benchmark->problem ? "no verdict: " : "verdict: ",
				  benchmark_message(benchmark));
		fprintf(out, INDENT "%s %zu ", passes ? "ok" : "not ok", ++number);
		write_name(out, benchmark->name);
		fputs(benchmark->problem ? " # ERROR no verdict\n" : "\n", out);
		all_pass &= passes;
	}
	fprintf(out, "%s 1 benchmarks\n", all_pass ? "ok" : "not ok");
}
