// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/comparison.h"

#define FEWEST_ROWS 5

static int read_sides(struct comparison *pair, char *const *paths, const struct grouping *grouping,
		      const struct profile_options *options, struct error *err)
{
	const struct diff_origin *origin = pair->options->origin;

	pair->matching.own_metrics = &pair->options->metrics;
	if (!strcmp(paths[SIDE_BASE], "-") && !strcmp(paths[SIDE_NEW], "-"))
		return fail(err, EINVAL, "only one side can be standard input; name a file");
	for (int side = 0; side < SIDE_COUNT; side++) {
		reader_options_copy(&pair->options->reader, paths[side],
				    &pair->readers[side].options);
		if (reader_open(&pair->readers[side], err) < 0)
			return error_result(err);
		pair->matching.names[side] =
			origin ? origin->names[side] : reader_name(&pair->readers[side]);
	}
	for (int side = 0; side < SIDE_COUNT; side++) {
		pair->matching.profiles[side] = reader_profile(&pair->readers[side], options, err);
		if (!pair->matching.profiles[side])
			return error_result(err);
		if (grouping_check(&pair->options->grouping, &pair->readers[side].catalog, err) < 0)
			return fail_within(err, "%s", pair->matching.names[side]);
		if (options->stacks)
			progress_line_find_names(&pair->readers[side].progress,
						 pair->matching.profiles[side],
						 grouping_has(grouping, KEY_LINE));
	}
	if (matching_init(&pair->matching, err) < 0)
		return error_result(err);
	return diff_table_init(&pair->changes, &pair->matching, grouping, err);
}

int comparison_read(struct comparison *pair, char *const *paths, struct error *err)
{
	const struct grouping *grouping = &pair->options->grouping;
	struct profile_options options = grouping_profile_options(grouping);

	/* Callers and inlined calls tell a function that got slower from cost that only moved. */
	if (pair->options->gates.count || grouping_has(grouping, KEY_FUNCTION) ||
	    grouping_has(grouping, KEY_LINE)) {
		options.stacks = true;
		options.only_symbols = false;
	}
	return read_sides(pair, paths, grouping, &options, err);
}

int comparison_read_totals(struct comparison *pair, char *const *paths, struct error *err)
{
	const struct grouping none = { 0 };
	struct profile_options options = grouping_profile_options(&none);

	for (int side = 0; side < SIDE_COUNT; side++)
		pair->readers[side].is_quiet = true;
	return read_sides(pair, paths, &none, &options, err);
}

int comparison_lead_counter(const struct comparison *pair, struct error *err)
{
	const struct gate *lead = NULL;
	const char *sort = pair->options->sort;

	if (sort && !strcmp(sort, WALL_COUNTER))
		return fail(err, EINVAL, "rows have no elapsed time; give --sort a counter");
	if (sort && !strcmp(sort, PEAK_MEMORY_COUNTER))
		return fail(err, EINVAL, "rows have no peak memory; give --sort a counter");
	if (sort && meters_find(&pair->readers[SIDE_NEW].catalog.meters, sort) >= 0)
		return fail(err, EINVAL,
			    "'%s' is the whole machine's, so rows lack it; give --sort a counter",
			    sort);
	if (sort)
		return matching_find_counter(&pair->matching, sort, err);
	vec_for_each(gate, &pair->gates) {
		if (gate->counter < pair->matching.counter_count &&
		    (!lead || gate->failed > lead->failed))
			lead = gate;
	}
	return lead ? (int)lead->counter : 0;
}

/* A summary for people ends with its last significant row, since the rest are noise. */
static size_t rows_to_show(const struct comparison *pair, size_t counter)
{
	const struct diff_options *options = pair->options;
	const struct diff_row *rows = pair->changes.rows.items;
	size_t count = pair->changes.rows.count;

	if (options->top != TOP_NOT_GIVEN)
		return options->top ? MIN(options->top, count) : count;
	count = MIN(count, DEFAULT_TOP);
	if (!(pair->in_suite || options->origin) || options->format == FORMAT_JSON ||
	    options->format == FORMAT_CSV)
		return count;
	while (count > FEWEST_ROWS && !rows[count - 1].tests[counter].significant)
		count--;
	return count;
}

int comparison_judge(struct comparison *pair, struct error *err)
{
	const struct diff_options *options = pair->options;
	int counter;

	vec_append(&pair->gates, options->gates.items, options->gates.count);
	matching_cautions(&pair->matching, &pair->cautions);
	for (size_t i = 0; options->origin && i < options->origin->cautions.count; i++)
		warnings_add(&pair->cautions, "%s", options->origin->cautions.items[i]);
	if (pair->changes.lacks_lines)
		warnings_add(
			&pair->cautions,
			"functions with lines on one side only are compared whole; give the other build with --binary or --debug-dir");
	vec_for_each(gate, &pair->gates) {
		if (gate_judge(gate, &pair->changes, err) < 0)
			return fail_within(err, "cannot gate on %s", gate->event);
	}
	counter = comparison_lead_counter(pair, err);
	if (counter < 0 || diff_metrics_init(&pair->metrics, &pair->changes, err) < 0)
		return error_result(err);
	diff_table_sort(&pair->changes, counter);
	pair->view = (struct diff_view){ .changes = &pair->changes,
					 .counter = counter,
					 .row_count = rows_to_show(pair, counter),
					 .metrics = &pair->metrics,
					 .gates = &pair->gates,
					 .cautions = &pair->cautions,
					 .in_suite = pair->in_suite };
	return 0;
}

void comparison_fini(struct comparison *pair)
{
	diff_metrics_fini(&pair->metrics);
	vec_fini(&pair->gates);
	warnings_fini(&pair->cautions);
	diff_table_fini(&pair->changes);
	matching_fini(&pair->matching);
	for (int side = 0; side < SIDE_COUNT; side++) {
		profile_free(pair->matching.profiles[side]);
		reader_close(&pair->readers[side]);
	}
}
