// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/diff_suite.h"

#include <sys/stat.h>

#include "cmd/comparison.h"
#include "output/diff/suite.h"
#include "output/verdict.h"
#include "util/alloc.h"
#include "util/scope.h"

/* The reader refuses this too, but that would only count against one benchmark. */
static int check_output(const struct suite *suite, const char *path, struct error *err)
{
	struct stat output, input;

	if (!path || stat(path, &output) < 0 || !S_ISREG(output.st_mode))
		return 0;
	vec_for_each(benchmark, &suite->benchmarks) {
		for (int side = 0; side < SIDE_COUNT; side++) {
			if (!stat(benchmark->paths[side], &input) &&
			    input.st_dev == output.st_dev && input.st_ino == output.st_ino)
				return fail(
					err, EINVAL,
					"-o %s would overwrite an input; name a file outside %s",
					path, suite->names[side]);
		}
	}
	return 0;
}

/* Whether a total is significant depends on the other benchmarks, so all are read twice. */
static void correct_totals(const struct diff_options *options, struct suite *suite)
{
	vec_for_each(benchmark, &suite->benchmarks) {
		scoped(comparison_fini) struct comparison pair = { .options = options };
		struct error err;

		if (benchmark->problem)
			continue;
		if (comparison_read_totals(&pair, benchmark->paths, &err) < 0)
			benchmark->problem = alloc_string(err.message);
		else
			benchmark_set_totals(benchmark, &pair.changes);
	}
	suite_correct(suite);
}

static void note_gate(struct benchmark *benchmark, const struct gate *gate,
		      const struct matching *matching)
{
	struct benchmark_total *total = &benchmark->totals.items[gate->counter];
	auto_free char *verdict = verdict_text(gate, matching);
	auto_free char *others = benchmark->verdict;

	total->is_watched = true;
	total->failed |= gate->failed;
	total->unresolved |= gate->too_noisy || gate_is_lost_among_many(gate);
	benchmark->verdict = !others ? take_pointer(&verdict) :
				       alloc_printf("%s %s", gate->failed ? verdict : others,
						    gate->failed ? others : verdict);
}

static char *details_of(const struct diff_view *view, enum table_format format,
			struct terminal terminal)
{
	char *text = NULL;
	size_t size;

	terminal.file = alloc_stream(&text, &size);
	if (format == FORMAT_JSON) {
		struct json json = { .out = terminal.file };

		json_begin_object(&json, NULL);
		diff_write_json(view, &json);
		json_end_object(&json);
	} else if (format != FORMAT_CSV) {
		diff_write_page(view, format, &terminal);
	}
	if (fclose(terminal.file))
		memory_exhausted();
	return text;
}

static int judge(const struct diff_options *options, struct benchmark *benchmark,
		 const struct terminal *terminal, struct error *err)
{
	scoped(comparison_fini) struct comparison pair = { .options = options, .in_suite = true };

	if (comparison_read(&pair, benchmark->paths, err) < 0)
		return error_result(err);
	benchmark_apply_correction(benchmark, &pair.changes);
	/* Even without a gate, a benchmark that crashed must not pass. */
	if (comparison_judge(&pair, err) < 0 ||
	    (!pair.gates.count && gate_check_sides(&pair.matching, pair.view.counter, err) < 0))
		return error_result(err);
	benchmark_set_totals(benchmark, &pair.changes);
	benchmark->totals.items[pair.view.counter].is_watched = !pair.gates.count;
	vec_for_each(gate, &pair.gates)
		note_gate(benchmark, gate, &pair.matching);
	vec_for_each(caution, &pair.cautions)
		warnings_add(&benchmark->cautions, "%s", *caution);
	benchmark->details = details_of(&pair.view, options->format, *terminal);
	return 0;
}

static void write_suite(const struct suite *suite, enum table_format format,
			const struct terminal *terminal)
{
	if (format == FORMAT_JSON)
		suite_write_json(suite, terminal->file);
	else if (format == FORMAT_CSV)
		suite_write_csv(suite, terminal);
	else if (format == FORMAT_JUNIT)
		suite_write_junit(suite, terminal->file);
	else if (format == FORMAT_KTAP)
		suite_write_ktap(suite, terminal->file);
	else
		suite_write_page(suite, format, terminal);
}

/* These come last, so that they end a CI log. Returns the exit status. */
static int say_outcomes(const struct suite *suite)
{
	auto_free char *summary = suite_summary(suite);

	vec_for_each(benchmark, &suite->benchmarks) {
		vec_for_each(caution, &benchmark->cautions)
			say("warning: %s: %s", benchmark->name, *caution);
	}
	vec_for_each(benchmark, &suite->benchmarks) {
		if (benchmark_outcome(benchmark) <= OUTCOME_NO_VERDICT ||
		    benchmark_is_unresolved(benchmark))
			say("%s: %s%s", benchmark->name, benchmark->problem ? "no verdict: " : "",
			    benchmark_message(benchmark));
	}
	say("%s", summary);
	if (suite_count(suite, OUTCOME_NO_VERDICT))
		return STATUS_REFUSED;
	return suite_count(suite, OUTCOME_FAILED) ? STATUS_GATE_FAILED : 0;
}

int diff_suite(const struct diff_options *options, struct suite *suite, struct error *err)
{
	struct destination destination;

	/* No pager, since warnings would be written over it while the benchmarks are read. */
	if (check_output(suite, options->reader.output, err) < 0 ||
	    destination_open(&destination, options->reader.output, false, err) < 0)
		return error_result(err);
	if (options->format != FORMAT_TABLE)
		destination.terminal = (struct terminal){ .file = destination.terminal.file };
	suite->has_gates = options->gates.count;
	if (suite->benchmarks.count > 1)
		correct_totals(options, suite);
	vec_for_each(benchmark, &suite->benchmarks) {
		if (!benchmark->problem &&
		    judge(options, benchmark, &destination.terminal, err) < 0)
			benchmark->problem = alloc_string(err->message);
	}
	suite_sort(suite);
	write_suite(suite, options->format, &destination.terminal);
	if (destination_close(&destination, err) < 0)
		return error_result(err);
	return say_outcomes(suite);
}
