// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/reader.h"
#include "output/diff.h"
#include "output/verdict.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/scope.h"

struct diff {
	struct reader_options options;
	struct grouping grouping;
	uint64_t top;
	const char *sort;
	enum table_format format;
	gate_vec gates;

	struct reader readers[SIDE_COUNT];
	struct matching matching;
	struct diff_table changes;
	warning_vec cautions;
};

static int set_gate(void *field, const char *value, struct error *err)
{
	const char *equals = strrchr(value, '='), *number = equals ? equals + 1 : "";
	size_t length = strlen(number);
	auto_free char *limit =
		alloc_printf("%.*s", (int)length - (length && number[length - 1] == '%'), number);
	struct gate gate = { 0 };

	if (!equals || equals == value || !parse_real(limit, &gate.limit_percent) ||
	    gate.limit_percent < 0)
		return fail(
			err, EINVAL,
			"'%s' is not EVENT=PERCENT with a limit of 0 or more, such as instructions:u=0.5",
			value);
	gate.event = alloc_printf("%.*s", (int)(equals - value), value);
	vec_push((gate_vec *)field, gate);
	return 0;
}

static int set_format(void *field, const char *value, struct error *err)
{
	static const char *const names[] = { [FORMAT_TABLE] = "table",
					     [FORMAT_JSON] = "json",
					     [FORMAT_CSV] = "csv",
					     [FORMAT_MARKDOWN] = "markdown" };

	return *(int *)field = option_choose(value, "format", names, ARRAY_SIZE(names), err);
}

static int refuse_input(void *field maybe_unused, const char *value maybe_unused, struct error *err)
{
	return fail(err, EINVAL, "diff takes its inputs as operands: pmccollect diff BASE NEW");
}

#define AT(field) offsetof(struct diff, field)

static const struct option_spec diff_specs[] = {
	{ "by", 0, "KEY,...", option_grouping, AT(grouping),
	  "function (the default), line, module, thread, process,\ncpu, domain, region, context or reason" },
	{ "children", 0, NULL, option_true, AT(grouping.children),
	  "include each function's callees" },
	{ "sort", 's', "EVENT", option_text, AT(sort),
	  "rank by this counter (default: the gated, else the first)" },
	{ "top", 0, "N", option_u64, AT(top), "show N rows (default: 25; 0 for all)" },
	{ "fail-above", 0, "EVENT=PERCENT", set_gate, AT(gates),
	  "exit with 1 if this total, or wall, rose by more; repeatable" },
	{ "format", 0, "FORMAT", set_format, AT(format), "table, json, csv or markdown" },
	{ "input", 'i', "FILE", refuse_input, 0, NULL },
	{ 0 }
};

static int read_sides(struct diff *diff, char **paths, struct error *err)
{
	struct profile_options options = grouping_profile_options(&diff->grouping);

	/* Callers and inlined calls tell a function that got slower from cost that only moved. */
	if (diff->gates.count || grouping_has(&diff->grouping, KEY_FUNCTION) ||
	    grouping_has(&diff->grouping, KEY_LINE)) {
		options.stacks = true;
		options.only_symbols = false;
	}
	if (!strcmp(paths[SIDE_BASE], "-") && !strcmp(paths[SIDE_NEW], "-"))
		return fail(err, EINVAL, "only one side can be standard input; name a file");
	for (int side = 0; side < SIDE_COUNT; side++) {
		reader_options_copy(&diff->options, paths[side], &diff->readers[side].options);
		if (reader_open(&diff->readers[side], err) < 0)
			return error_result(err);
		diff->matching.names[side] = reader_name(&diff->readers[side]);
	}
	for (int side = 0; side < SIDE_COUNT; side++) {
		diff->matching.profiles[side] = reader_profile(&diff->readers[side], &options, err);
		if (!diff->matching.profiles[side])
			return error_result(err);
		if (grouping_check(&diff->grouping, &diff->readers[side].catalog, err) < 0)
			return fail_within(err, "%s", diff->matching.names[side]);
	}
	return matching_init(&diff->matching, err);
}

/* The counter to rank by: --sort's, a failed gate's, another gate's, or the first. */
static int lead_counter(const struct diff *diff, struct error *err)
{
	const struct gate *lead = NULL;

	if (diff->sort && !strcmp(diff->sort, WALL_COUNTER))
		return fail(err, EINVAL, "rows have no elapsed time; give --sort a counter");
	if (diff->sort && meters_find(&diff->readers[SIDE_NEW].catalog.meters, diff->sort) >= 0)
		return fail(err, EINVAL,
			    "'%s' is the whole machine's, so rows lack it; give --sort a counter",
			    diff->sort);
	if (diff->sort)
		return matching_find_counter(&diff->matching, diff->sort, err);
	vec_for_each(gate, &diff->gates) {
		if (gate->counter < diff->matching.counter_count &&
		    (!lead || gate->failed > lead->failed))
			lead = gate;
	}
	return lead ? (int)lead->counter : 0;
}

static int write_diff(struct diff *diff, struct error *err)
{
	size_t rows = diff->changes.rows.count;
	scoped(diff_metrics_fini) struct diff_metrics metrics = { 0 };
	struct diff_view view = { .changes = &diff->changes,
				  .row_count = diff->top ? MIN(diff->top, rows) : rows,
				  .metrics = &metrics,
				  .gates = &diff->gates,
				  .cautions = &diff->cautions };
	int counter = lead_counter(diff, err);
	struct destination destination;

	if (counter < 0 || diff_metrics_init(&metrics, &diff->changes, err) < 0 ||
	    destination_open(&destination, diff->options.output, diff->format == FORMAT_TABLE,
			     err) < 0)
		return error_result(err);
	view.counter = counter;
	diff_table_sort(&diff->changes, counter);
	diff_write(&view, diff->format, &destination.terminal);
	return destination_close(&destination, err);
}

/* These come last, so that they end a CI log. Returns the exit status. */
static int say_verdicts(const struct diff *diff)
{
	int status = 0;

	say_cautions(&diff->cautions);
	if (diff->format == FORMAT_CSV && !t_test_knows_noise(&diff->changes.totals.items[0]))
		say("with one run a side, run-to-run noise is unknown; record with -r");
	vec_for_each(gate, &diff->gates) {
		auto_free char *verdict = verdict_text(gate, &diff->matching);

		say("%s", verdict);
		if (gate->failed)
			status = STATUS_GATE_FAILED;
	}
	return status;
}

static void diff_fini(struct diff *diff)
{
	warnings_fini(&diff->cautions);
	diff_table_fini(&diff->changes);
	matching_fini(&diff->matching);
	for (int side = 0; side < SIDE_COUNT; side++) {
		profile_free(diff->matching.profiles[side]);
		reader_close(&diff->readers[side]);
	}
	vec_for_each(gate, &diff->gates)
		free(gate->event);
	vec_fini(&diff->gates);
	reader_options_fini(&diff->options);
}

static int run_diff(const struct command *command, int argc, char **argv, struct error *err)
{
	scoped(diff_fini) struct diff diff = {
		.grouping = { .keys = { KEY_FUNCTION }, .key_count = 1 }, .top = DEFAULT_TOP
	};
	const struct option_group groups[] = { { "Comparison", diff_specs, &diff },
					       READER_OPTION_GROUPS(&diff.options) };
	int first = options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err);

	if (first < 0)
		return first;
	if (argc - first != SIDE_COUNT)
		return fail(err, EINVAL, "diff needs two inputs: pmccollect diff BASE NEW");
	if (grouping_has(&diff.grouping, KEY_PC))
		return fail(
			err, EINVAL,
			"addresses change from build to build, so diff cannot match by pc; use --by line");
	if (read_sides(&diff, argv + first, err) < 0 ||
	    diff_table_init(&diff.changes, &diff.matching, &diff.grouping, err) < 0)
		return error_result(err);
	matching_cautions(&diff.matching, &diff.cautions);
	if (diff.changes.lacks_lines)
		warnings_add(
			&diff.cautions,
			"functions with lines on one side only are compared whole; give the other build with --binary or --debug-dir");
	vec_for_each(gate, &diff.gates) {
		if (gate_judge(gate, &diff.changes, err) < 0)
			return fail_within(err, "cannot gate on %s", gate->event);
	}
	if (write_diff(&diff, err) < 0)
		return error_result(err);
	return say_verdicts(&diff);
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Compare two recordings, and fail a build that got slower",
	.operands = "BASE NEW",
	.details = "Rows are matched by name. Record with -r, so that run-to-run noise is known.\n"
		   "The exit status is 1 when a gate fails, and 2 when it cannot be judged.",
	.example =
		"pmccollect diff old.data new.data\n"
		"pmccollect diff --fail-above instructions:u=0.5 --format markdown old.data new.data",
	.run = run_diff,
};
