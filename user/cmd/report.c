// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/report.h"

#include <math.h>

#include "cmd/reader.h"
#include "model/counter_name.h"
#include "output/callers.h"
#include "util/parse.h"
#include "util/scope.h"

#define DEFAULT_TOP 25
#define SORT_SAMPLES (-1)

struct report_options {
	struct grouping grouping;
	const char *sort;
	uint64_t top;
	const char *callers;
	text_vec metrics;
	enum table_format format;
};

struct sort_key {
	int counter; /* or SORT_SAMPLES */
	const struct metric *metric; /* if set, it is the key */
};

static void report_options_fini(struct report_options *options)
{
	vec_fini(&options->metrics);
}

/* perf's --sort names the keys that our --by does. */
static int set_sort(void *field, const char *value, struct error *err)
{
	struct report_options *options = field;
	struct grouping keys = options->grouping;

	if (option_grouping(&keys, value, err) < 0)
		return option_text(&options->sort, value, err);
	options->grouping = keys;
	return 0;
}

static int hint_call_graph(void *field maybe_unused, const char *value maybe_unused,
			   struct error *err)
{
	return fail(
		err, EINVAL,
		"for call graphs use --children, --callers FUNCTION or 'pmccollect export --format html'");
}

#define AT(field) offsetof(struct report_options, field)

static const struct option_spec report_specs[] = {
	{ "by", 0, "KEY,...", option_grouping, AT(grouping),
	  "function (default), line, pc, module, thread, process,\ncpu, domain, region, core_type" },
	{ "sort", 's', "KEY", set_sort, 0,
	  "samples, an event, its index from 0, or a metric\n(default: the first counter)" },
	{ "top", 0, "N", option_u64, AT(top), "show N rows (default 25; 0 for all)" },
	{ "children", 0, NULL, option_true, AT(grouping.children),
	  "add to each function what it calls" },
	{ "callers", 0, "FUNCTION", option_text, AT(callers), "show the tree of its callers" },
	{ "metric", 0, "NAME=EXPR", option_texts, AT(metrics),
	  "add a column, such as cpi=cycles/instructions" },
	{ "format", 0, "FORMAT", option_format, AT(format), "table (default), json or csv" },
	{ "no-children", 0, NULL, option_false, AT(grouping.children), NULL },
	{ "show-nr-samples", 'n', NULL, option_ignore, 0, NULL },
	{ "call-graph", 'g', NULL, hint_call_graph, 0, NULL },
	{ 0 }
};

static int choose_sort(const struct profile *profile, const metric_vec *metrics, const char *typed,
		       struct sort_key *key, struct error *err)
{
	size_t count = profile->catalog->counters.count;
	uint64_t index;

	*key = (struct sort_key){ count && !profile_ledger(profile, 0).invalid ? 0 : SORT_SAMPLES,
				  NULL };
	if (!typed)
		return 0;
	key->metric = metrics_find(metrics, typed);
	if (key->metric)
		return 0;
	if (!strcmp(typed, "samples")) {
		key->counter = SORT_SAMPLES;
		return 0;
	}
	key->counter = counter_choose(profile->catalog, typed, err);
	if (key->counter >= 0)
		return 0;
	if (!parse_u64(typed, &index))
		return fail(err, EINVAL,
			    "--sort: %s. Sort by one of those, its index, a metric or samples",
			    err->message);
	if (index >= count)
		return fail(err, EINVAL,
			    "--sort: no counter has index %s; this input has %zu, counted from 0",
			    typed, count);
	key->counter = (int)index;
	return 0;
}

static double score_row(const struct rows *rows, const struct row *row, const void *argument)
{
	const struct sort_key *key = argument;

	if (key->metric)
		return metric_of_row(key->metric, rows, row);
	if (key->counter == SORT_SAMPLES)
		return (double)row->samples;
	return row_value_known(rows, row, key->counter) ?
		       (double)row_tallies(rows, row)[key->counter].value :
		       NAN;
}

/* What both forms of the report work from. */
struct findings {
	const struct report_options *options;
	const char *output;
	struct profile *profile;
	metric_vec metrics;
	struct sort_key key;
	text_vec cautions;
};

static void findings_fini(struct findings *findings)
{
	cautions_fini(&findings->cautions);
	metrics_fini(&findings->metrics);
	profile_free(findings->profile);
}

static int open_output(struct findings *findings, struct destination *destination,
		       struct error *err)
{
	say_warnings(findings->profile->catalog);
	/* A table has its cautions below it. */
	if (findings->options->format != FORMAT_TABLE)
		say_cautions(&findings->cautions);
	return destination_open(destination, findings->output,
				findings->options->format == FORMAT_TABLE, err);
}

static int report_callers(struct findings *findings, struct error *err)
{
	const struct report_options *options = findings->options;
	scoped(callers_fini) struct callers callers = { 0 };
	auto_vec id_vec order = { 0 };
	struct destination destination;

	if (callers_init(&callers, findings->profile, options->callers, err) < 0 ||
	    open_output(findings, &destination, err) < 0)
		return error_result(err);
	callers_order(&callers, findings->key.counter, options->top, &order);
	callers_write(&callers, &order, &findings->cautions, options->format,
		      &destination.terminal);
	return destination_close(&destination, err);
}

static int report_rows(struct findings *findings, struct error *err)
{
	const struct report_options *options = findings->options;
	scoped(rows_fini) struct rows rows = { 0 };
	struct report report = { .rows = &rows,
				 .metrics = &findings->metrics,
				 .lead_counter = MAX(findings->key.counter, 0),
				 .lead_metric = findings->key.metric,
				 .cautions = &findings->cautions };
	struct destination destination;

	rows_init(&rows, findings->profile, &options->grouping);
	if (options->sort)
		rows_sort(&rows, score_row, &findings->key);
	report.shown = options->top ? MIN(options->top, rows.all.count) : rows.all.count;
	if (open_output(findings, &destination, err) < 0)
		return error_result(err);
	if (options->format == FORMAT_JSON)
		report_write_json(&report, destination.terminal.file);
	else
		report_write_table(&report, options->format, &destination.terminal);
	return destination_close(&destination, err);
}

static int report_input(struct reader *reader, const struct report_options *options,
			struct error *err)
{
	struct profile_options wanted = grouping_profile_options(&options->grouping);
	scoped(findings_fini) struct findings findings = { .options = options,
							   .output = reader->options.output };

	wanted.stacks |= options->callers != NULL;
	findings.profile = reader_profile(reader, &wanted, err);
	if (!findings.profile || grouping_check(&options->grouping, &reader->catalog, err) < 0 ||
	    metrics_init(&findings.metrics, &reader->catalog, &options->metrics, err) < 0 ||
	    choose_sort(findings.profile, &findings.metrics, options->sort, &findings.key, err) < 0)
		return error_result(err);
	profile_cautions(findings.profile, &findings.cautions);
	grouping_cautions(&options->grouping, findings.profile, &findings.cautions);
	return options->callers ? report_callers(&findings, err) : report_rows(&findings, err);
}

static int run_report(const struct command *command, int argc, char **argv, struct error *err)
{
	scoped(report_options_fini) struct report_options options = { .top = DEFAULT_TOP };
	auto_reader struct reader reader = { 0 };
	const struct option_group groups[] = { { "Options", report_specs, &options },
					       READER_OPTION_GROUPS(&reader.options) };

	if (options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err) < 0)
		return error_result(err);
	if (options.callers &&
	    (options.metrics.count || options.grouping.key_count > 1 ||
	     (options.grouping.key_count && options.grouping.keys[0] != KEY_FUNCTION)))
		return fail(
			err, EINVAL,
			"--callers is a tree of functions, with no --by or --metric; narrow it with a filter");
	if (!options.grouping.key_count)
		grouping_add(&options.grouping, KEY_FUNCTION);
	if (reader_open(&reader, err) < 0)
		return error_result(err);
	return report_input(&reader, &options, err);
}

const struct command report_command = {
	.name = "report",
	.summary = "Rank functions, lines, threads or regions by counter",
	.example = "pmccollect report --by thread,function --sort instructions --top 10\n"
		   "pmccollect report -i perf.data --callers malloc",
	.run = run_report,
};
