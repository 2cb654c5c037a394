/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_DIFF_SUITE_H
#define OUTPUT_DIFF_SUITE_H

/* A suite's results. Each benchmark's details must be in the format that is written. */

#include "analyse/compare/suite.h"
#include "output/table.h"

/* How many benchmarks had each outcome, as a sentence, to be freed. */
char *suite_summary(const struct suite *suite);

/* The outcome in a word, as JSON and CSV have it. */
const char *benchmark_outcome_name(const struct benchmark *benchmark);

/* Why it has no verdict, or else its gates' verdicts, or else NULL. */
static inline const char *benchmark_message(const struct benchmark *benchmark)
{
	return benchmark->problem ?: benchmark->verdict;
}

/* Markdown also has the summary, the verdicts and the cautions. */
void suite_write_page(const struct suite *suite, enum table_format format,
		      const struct terminal *terminal);
void suite_write_json(const struct suite *suite, FILE *out);
void suite_write_csv(const struct suite *suite, const struct terminal *terminal);
void suite_write_junit(const struct suite *suite, FILE *out);
void suite_write_ktap(const struct suite *suite, FILE *out);

#endif
