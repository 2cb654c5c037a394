// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/diff_files.h"

#include "cmd/comparison.h"
#include "cmd/diff_suite.h"
#include "output/verdict.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

static int write_pair(const struct comparison *pair, struct error *err)
{
	enum table_format format = pair->options->format;
	struct destination destination;

	if (destination_open(&destination, pair->options->reader.output, format == FORMAT_TABLE,
			     err) < 0)
		return error_result(err);
	if (format == FORMAT_JSON) {
		struct json json = json_begin_document(destination.terminal.file);

		diff_write_json(&pair->view, &json);
		if (pair->options->origin) {
			json_string(&json, "stopped_by", pair->options->origin->stopped_by);
			json_u64(&json, "seed", pair->options->origin->seed);
		}
		json_end_object(&json);
	} else if (format == FORMAT_CSV) {
		diff_write_csv(&pair->view, &destination.terminal);
	} else {
		diff_write_page(&pair->view, format, &destination.terminal);
	}
	return destination_close(&destination, err);
}

/* These come last, so that they end a CI log. Returns the exit status. */
static int say_verdicts(const struct comparison *pair)
{
	say_cautions(&pair->cautions);
	if (pair->options->format == FORMAT_CSV &&
	    !t_test_knows_noise(&pair->changes.totals.items[0]))
		say("with one run a side, run-to-run noise is unknown; record with -r");
	vec_for_each(gate, &pair->gates) {
		auto_free char *verdict = verdict_text(gate, &pair->matching);

		say("%s", verdict);
	}
	return vec_any(gate, &pair->gates, gate->failed) ? STATUS_GATE_FAILED : 0;
}

static bool writes_test_results(const struct diff_options *options)
{
	return options->format == FORMAT_JUNIT || options->format == FORMAT_KTAP;
}

int diff_without_verdict(const struct diff_options *options, struct error *err)
{
	const char *const *names = options->origin->names;
	scoped(suite_fini) struct suite suite = { .names = { names[SIDE_BASE], names[SIDE_NEW] } };

	if (!writes_test_results(options))
		return error_result(err);
	suite_add_pair(&suite, names[SIDE_NEW]);
	suite.benchmarks.items[0].problem = alloc_string(err->message);
	return diff_suite(options, &suite, err);
}

int diff_files(const struct diff_options *options, char *const *paths, struct error *err)
{
	scoped(suite_fini) struct suite suite = { .names = { paths[SIDE_BASE], paths[SIDE_NEW] } };
	scoped(comparison_fini) struct comparison pair = { .options = options };

	if (writes_test_results(options)) {
		suite_add_pair(&suite, options->origin ? options->origin->names[SIDE_NEW] :
							 file_base_name(paths[SIDE_NEW]));
		return diff_suite(options, &suite, err);
	}
	if (comparison_read(&pair, paths, err) < 0 || comparison_judge(&pair, err) < 0 ||
	    write_pair(&pair, err) < 0)
		return error_result(err);
	return say_verdicts(&pair);
}
