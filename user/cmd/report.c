// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/report.h"

#include "analyse/views/ranking.h"
#include "cmd/reader.h"
#include "output/call_tree.h"
#include "output/locks.h"
#include "util/alloc.h"
#include "util/scope.h"

struct report_job {
	struct grouping grouping;
	const char *sort;
	uint64_t top;
	const char *callers;
	const char *callees;
	bool tree;
	text_vec definitions; /* of metrics */
	text_vec selected; /* lists of metrics */
	enum table_format format;

	struct reader reader;
	struct profile *profile;
	metric_vec metrics;
	struct ranking key;
	warning_vec cautions;
};

static void job_fini(struct report_job *job)
{
	warnings_fini(&job->cautions);
	metrics_fini(&job->metrics);
	profile_free(job->profile);
	reader_close(&job->reader);
	vec_fini(&job->definitions);
	vec_fini(&job->selected);
}

/* perf's --sort names the keys that our --by does. */
static int set_sort(void *field, const char *value, struct error *err)
{
	struct report_job *job = field;
	struct grouping keys = job->grouping;

	if (option_grouping(&keys, value, err) < 0)
		return option_text(&job->sort, value, err);
	job->grouping = keys;
	return 0;
}

static int hint_call_graph(void *field maybe_unused, const char *value maybe_unused,
			   struct error *err)
{
	return fail(
		err, EINVAL,
		"for call graphs use --tree, --children, --callers FUNCTION, --callees FUNCTION or 'pmccollect export --format html'");
}

#define AT(field) offsetof(struct report_job, field)

static const struct option_spec report_specs[] = {
	{ "by", 0, "KEY,...", option_grouping, AT(grouping),
	  "function (default), line, pc, module, thread, process,\ncpu, domain, region, core_type, context, reason; or lock alone" },
	{ "sort", 's', "KEY", set_sort, 0,
	  "samples, an event, its index from 0, or a metric\n(default: the first counter); for locks total, waits or longest" },
	{ "top", 0, "N", option_u64, AT(top),
	  "show N rows, or N branches of each function in a tree\n(default 25; 0 for all)" },
	{ "children", 0, NULL, option_true, AT(grouping.children),
	  "add to each function what it calls" },
	{ "callers", 0, "FUNCTION", option_text, AT(callers), "show the tree of its callers" },
	{ "callees", 0, "FUNCTION", option_text, AT(callees), "show the tree of what it calls" },
	{ "tree", 0, NULL, option_true, AT(tree),
	  "show the tree of all calls, from the outermost" },
	{ "metrics", 'M', "NAME[,...]", option_texts, AT(selected),
	  "show only these of the metrics that were recorded" },
	{ "metric", 0, "NAME=EXPR", option_texts, AT(definitions),
	  "add a column, such as cpi=cycles/instructions" },
	FORMAT_OPTION(AT(format)),
	{ "no-children", 0, NULL, option_false, AT(grouping.children), NULL },
	{ "show-nr-samples", 'n', NULL, option_ignore, 0, NULL },
	{ "graph", 'g', NULL, hint_call_graph, 0, NULL },
	{ 0 }
};

static int open_output(struct report_job *job, struct destination *destination, struct error *err)
{
	say_warnings(job->profile->catalog);
	return destination_open(destination, job->reader.options.output,
				job->format == FORMAT_TABLE, err);
}

static int count_trees(const struct report_job *job)
{
	return !!job->callers + !!job->callees + job->tree;
}

static int report_tree(struct report_job *job, struct error *err)
{
	struct call_tree_options options = { .kind = TREE_WHOLE, .sort_by = job->key.counter };
	scoped(call_tree_fini) struct call_tree tree = { 0 };
	struct destination destination;
	size_t hidden;

	if (!job->tree) {
		int function;

		free(profile_look_up_functions(job->profile));
		function =
			functions_find(job->profile->functions, job->callers ?: job->callees, err);
		if (function < 0)
			return function;
		options.kind = job->callers ? TREE_CALLERS : TREE_CALLEES;
		options.function = function;
	}
	if (call_tree_init(&tree, job->profile, &options, err) < 0 ||
	    open_output(job, &destination, err) < 0)
		return error_result(err);
	hidden = call_tree_write(&tree, job->top, &job->cautions, job->format,
				 &destination.terminal);
	if (hidden && job->format == FORMAT_CSV)
		say("the tree leaves out %s branch%s; --top 0 shows all", text_count(hidden).text,
		    hidden == 1 ? "" : "es");
	return destination_close(&destination, err);
}

static int report_rows(struct report_job *job, struct error *err)
{
	scoped(rows_fini) struct rows rows = { 0 };
	struct report report = { .rows = &rows,
				 .metrics = &job->metrics,
				 .lead_counter = MAX(job->key.counter, 0),
				 .lead_metric = job->key.metric,
				 .cautions = &job->cautions };
	struct destination destination;

	if (rows_init(&rows, job->profile, &job->grouping, err) < 0)
		return error_result(err);
	if (job->sort)
		ranking_sort(&job->key, &rows);
	report.shown = job->top ? MIN(job->top, rows.all.count) : rows.all.count;
	if (rows_check_summaries(&rows, report.shown, err) < 0 ||
	    open_output(job, &destination, err) < 0)
		return error_result(err);
	if (job->format == FORMAT_JSON)
		report_write_json(&report, destination.terminal.file);
	else
		report_write_table(&report, job->format, &destination.terminal);
	return destination_close(&destination, err);
}

static void find_names(struct report_job *job)
{
	const struct grouping *grouping = &job->grouping;
	bool lines = grouping_has(grouping, KEY_LINE) || grouping_has(grouping, KEY_PC);

	if (lines || (job->profile->options.stacks && grouping_has(grouping, KEY_FUNCTION)))
		progress_line_find_names(&job->reader.progress, job->profile, lines);
}

static int report_input(struct report_job *job, struct error *err)
{
	struct profile_options wanted = grouping_profile_options(&job->grouping);
	const struct catalog *catalog = &job->reader.catalog;

	wanted.stacks |= count_trees(job);
	job->profile = reader_profile(&job->reader, &wanted, err);
	if (!job->profile || grouping_check(&job->grouping, catalog, err) < 0 ||
	    metrics_init(&job->metrics, catalog, &job->definitions, err) < 0 ||
	    metrics_select(&job->metrics, &job->selected, err) < 0 ||
	    ranking_choose(job->profile, &job->metrics, job->sort, &job->key, err) < 0)
		return error_result(err);
	find_names(job);
	profile_cautions(job->profile, &job->cautions);
	grouping_cautions(&job->grouping, job->profile, &job->cautions);
	if ((count_trees(job) ? report_tree(job, err) : report_rows(job, err)) < 0)
		return error_result(err);
	/* Last, where a terminal or a log shows them. */
	say_cautions(&job->cautions);
	return 0;
}

static int report_locks(struct report_job *job, struct error *err)
{
	static const char *const orders[] = { [LOCKS_BY_TOTAL] = "total",
					      [LOCKS_BY_WAITS] = "waits",
					      [LOCKS_BY_LONGEST] = "longest" };
	scoped(locks_fini) struct locks locks = { .functions = &job->reader.functions };
	const struct profile_options wanted = { .lock_wait = locks_add, .argument = &locks };
	const struct catalog *catalog = &job->reader.catalog;
	bool by_time = !job->sort || !strcmp(job->sort, OFF_CPU_COUNTER);
	int order = by_time ? LOCKS_BY_TOTAL :
			      option_choose(job->sort, "order", orders, ARRAY_SIZE(orders), err);
	struct destination destination;

	if (order < 0 || reader_refuse_code_filters(&job->reader, "--by lock", err) < 0 ||
	    !(job->profile = reader_profile(&job->reader, &wanted, err)))
		return error_result(err);
	if (catalog_find_counter(catalog, OFF_CPU_COUNTER) < 0 ||
	    (!catalog->census.events[EVENT_WAIT] &&
	     profile_total(job->profile, catalog_find_counter(catalog, OFF_CPU_COUNTER)).value))
		return fail(err, ENODATA,
			    "%s does not say what threads waited for; record again with --off-cpu",
			    reader_name(&job->reader));
	loss_cautions(job->profile, &job->cautions);
	locks_sort(&locks, order);
	if (open_output(job, &destination, err) < 0)
		return error_result(err);
	locks_write(&locks, job->top, &job->cautions, job->format, &destination.terminal);
	if (destination_close(&destination, err) < 0)
		return error_result(err);
	say_cautions(&job->cautions);
	return 0;
}

static int check_tree(const struct report_job *job, struct error *err)
{
	if (count_trees(job) > 1)
		return fail(err, EINVAL, "choose one of --callers, --callees and --tree");
	if (count_trees(job) &&
	    (job->definitions.count || job->selected.count || job->grouping.key_count > 1 ||
	     (job->grouping.key_count && job->grouping.keys[0] != KEY_FUNCTION)))
		return fail(
			err, EINVAL,
			"--%s is a tree of functions, with no --by, -M or --metric; narrow it with a filter",
			job->tree    ? "tree" :
			job->callers ? "callers" :
				       "callees");
	return 0;
}

static int run_report(const struct command *command, int argc, char **argv, struct error *err)
{
	scoped(job_fini) struct report_job job = { .top = DEFAULT_TOP };
	const struct option_group groups[] = { { "Options", report_specs, &job },
					       READER_OPTION_GROUPS(&job.reader.options) };

	if (options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err) < 0 ||
	    check_tree(&job, err) < 0)
		return error_result(err);
	if (!job.grouping.key_count)
		grouping_add(&job.grouping, KEY_FUNCTION);
	alloc_prefer_huge_pages();
	if (reader_open(&job.reader, err) < 0)
		return error_result(err);
	if (job.grouping.key_count == 1 && job.grouping.keys[0] == KEY_LOCK)
		return report_locks(&job, err);
	return report_input(&job, err);
}

const struct command report_command = {
	.name = "report",
	.summary = "Rank functions, lines, threads or regions by counter",
	.example = "pmccollect report --by thread,function --sort instructions --top 10\n"
		   "pmccollect report -i perf.data --callers malloc",
	.run = run_report,
};
