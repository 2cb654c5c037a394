// SPDX-License-Identifier: GPL-2.0-or-later
/* A suite for programs, as JSON or CSV. */
#include "output/diff/cells.h"
#include "output/diff/suite.h"
#include "util/scope.h"

void suite_write_json(const struct suite *suite, FILE *out)
{
	struct json json = json_begin_document(out);
	auto_free char *summary = suite_summary(suite);

	json_bool(&json, "failed",
		  suite_count(suite, OUTCOME_FAILED) || suite_count(suite, OUTCOME_NO_VERDICT));
	json_string(&json, "message", summary);
	json_begin_array(&json, "benchmarks");
	vec_for_each(benchmark, &suite->benchmarks) {
		json_begin_object(&json, NULL);
		json_string(&json, "name", benchmark->name);
		json_string(&json, "outcome", benchmark_outcome_name(benchmark));
		json_string(&json, "message", benchmark_message(benchmark));
		json_verbatim(&json, "diff", benchmark->details ?: "null");
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

static void add_line(struct table *table, const struct benchmark *benchmark, const char *counter,
		     const struct t_test *test)
{
	table_text(table, benchmark->name);
	table_text(table, benchmark_outcome_name(benchmark));
	table_text(table, counter);
	t_test_csv_cells(table, test);
	table_text(table, benchmark_message(benchmark));
}

void suite_write_csv(const struct suite *suite, const struct terminal *terminal)
{
	const struct t_test unknown = t_test_of(&(struct estimate){ 0 }, &(struct estimate){ 0 });
	auto_table struct table table = { 0 };

	table_column(&table, "benchmark", NULL, 0);
	table_column(&table, "outcome", NULL, 0);
	table_column(&table, "counter", NULL, 0);
	t_test_csv_columns(&table);
	table_column(&table, "message", NULL, 0);
	vec_for_each(benchmark, &suite->benchmarks) {
		if (benchmark->problem) {
			add_line(&table, benchmark, NULL, &unknown);
			continue;
		}
		vec_for_each(total, &benchmark->totals)
			add_line(&table, benchmark, total->counter, &total->test);
	}
	table_write(&table, FORMAT_CSV, terminal);
}
