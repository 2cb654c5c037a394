// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/metric.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "model/counter_name.h"
#include "model/metric_names.h"
#include "util/alloc.h"
#include "util/scope.h"

#define RELIABLE_HITS 30
#define RELIABLE_PURITY 0.5
/* If nearly all of a function's samples follow its own, little of other functions is mixed in. */
#define RELIABLE_REPEATS 0.95

struct metric *metrics_find(const metric_vec *metrics, const char *name)
{
	vec_for_each(metric, metrics) {
		if (!strcasecmp(metric->name, name))
			return metric;
	}
	return NULL;
}

/* How well two counters suit a ratio: 0 not at all, 1 in different modes, 2 fully. */
static int suitability(const struct builtin_metric *builtin, const struct counter_name *top,
		       const struct counter_name *bottom)
{
	if (!counter_name_is(top, builtin->numerator) ||
	    !counter_name_is(bottom, builtin->denominator) || strcmp(top->pmu, bottom->pmu) != 0)
		return 0;
	if (top->modes == bottom->modes)
		return 2;
	/* User instructions over kernel cycles mean nothing. */
	return top->modes & bottom->modes ? 1 : 0;
}

static void add_builtin(metric_vec *metrics, const struct builtin_metric *builtin,
			const struct counter_name *names, size_t count)
{
	size_t best_top = 0, best_bottom = 0;
	struct metric *metric;
	int best = 0;

	for (size_t top = 0; top < count; top++) {
		if (!counter_name_is(&names[top], builtin->numerator))
			continue;
		for (size_t bottom = 0; bottom < count; bottom++) {
			int score = suitability(builtin, &names[top], &names[bottom]);

			if (score > best) {
				best = score;
				best_top = top;
				best_bottom = bottom;
			}
		}
	}
	if (!best || metrics_find(metrics, builtin->name))
		return;
	metric = vec_add(metrics);
	metric->name = alloc_string(builtin->name);
	metric->title = alloc_string(builtin->title);
	metric->is_builtin = true;
	metric->mixes_modes = best == 1;
	expression_init_ratio(&metric->expression, best_top, best_bottom, builtin->scale);
}

static void metric_fini(struct metric *metric)
{
	free(metric->name);
	free(metric->title);
	free(metric->uses_run);
	expression_fini(&metric->expression);
}

static int add_definition(metric_vec *metrics, const struct catalog *catalog,
			  const char *definition, struct error *err)
{
	const char *start = definition + strspn(definition, " ");
	int length = (int)strcspn(start, "= ");
	const char *equals = start + length + strspn(start + length, " ");
	auto_free char *name = alloc_printf("%.*s", length, start);
	struct metric *known = metrics_find(metrics, name);
	struct metric metric = { 0 };

	if (!length || *equals != '=')
		return fail(err, EINVAL, "write NAME=EXPRESSION, such as cpi=cycles/instructions");
	if ((known && !known->is_builtin) || catalog_find_counter(catalog, name) >= 0 ||
	    meters_find(&catalog->meters, name) >= 0 || !strcmp(name, "samples") ||
	    isdigit((unsigned char)*name))
		return fail(err, EINVAL,
			    "the name '%s' is taken, or starts with a digit; choose another", name);
	if (expression_init(&metric.expression, catalog, definition, equals + 1 - definition, err) <
	    0)
		return error_result(err);
	metric.title = alloc_string(name);
	metric.name = take_pointer(&name);
	if (known) {
		metric_fini(known);
		*known = metric;
	} else {
		vec_push(metrics, metric);
	}
	return 0;
}

static const char *define_from_recording(void *formulas, const char *name)
{
	return facts_get(formulas, name);
}

static char *title_of(const struct catalog *catalog, const char *name)
{
	auto_free char *key = alloc_printf(FORMULA_UNIT "%s", name);
	const char *unit = facts_get(&catalog->formulas, key) ?: "";

	for (size_t part = 0; part < TOPDOWN_PARTS; part++) {
		if (!strcmp(name, topdown_metrics[part].name))
			return alloc_string(topdown_metrics[part].title);
	}
	return *unit ? alloc_printf("%s (%s)", name, unit) : alloc_string(name);
}

static int add_recorded(metric_vec *metrics, const struct catalog *catalog, struct error *err)
{
	size_t count = 0;

	vec_for_each(formula, &catalog->formulas.all) {
		const char *name = formula->key + strlen(FORMULA_METRIC);
		struct metric metric = { .is_recorded = true }, *known;

		if (strncmp(formula->key, FORMULA_METRIC, strlen(FORMULA_METRIC)) != 0)
			continue;
		if (++count > MAX_SHOWN_FORMULAS)
			return fail(err, E2BIG,
				    "the recording has more than %d metrics, which is the limit",
				    MAX_SHOWN_FORMULAS);
		if (expression_init_formula(&metric.expression, catalog, formula->value,
					    define_from_recording, (void *)&catalog->formulas,
					    err) < 0)
			return fail_within(err, "the recording's formula for %s", name);
		metric.name = alloc_string(name);
		metric.title = title_of(catalog, name);
		known = metrics_find(metrics, name);
		if (known)
			metric_fini(known);
		*(known ?: vec_add(metrics)) = metric;
	}
	return 0;
}

int metrics_init(metric_vec *out, const struct catalog *catalog, const text_vec *definitions,
		 struct error *err)
{
	auto_free struct counter_name *names =
		alloc_zeroed(catalog->counters.count, sizeof(*names));

	*out = (metric_vec){ 0 };
	for (size_t i = 0; i < catalog->counters.count; i++)
		names[i] = counter_name_parse(catalog_counter_name(catalog, i));
	for (size_t i = 0; i < builtin_metric_count; i++)
		add_builtin(out, &builtin_metrics[i], names, catalog->counters.count);
	if (add_recorded(out, catalog, err) < 0) {
		metrics_fini(out);
		return error_result(err);
	}
	for (size_t i = 0; definitions && i < definitions->count; i++) {
		if (add_definition(out, catalog, definitions->items[i], err) < 0) {
			metrics_fini(out);
			return fail_within(err, "--metric '%s'", definitions->items[i]);
		}
	}
	return 0;
}

void metrics_fini(metric_vec *metrics)
{
	vec_for_each(metric, metrics)
		metric_fini(metric);
	vec_fini(metrics);
}

/* Mark in @wanted the metrics that @name stands for. */
static int select_named(const metric_vec *metrics, const char *name, bool *wanted,
			struct error *err)
{
	size_t parts = topdown_group_size(name);

	for (size_t i = 0; i < MAX(parts, 1); i++) {
		const struct metric *metric =
			metrics_find(metrics, parts ? topdown_metrics[i].name : name);

		if (!metric)
			return fail(
				err, ENOENT,
				"-M %s: this input does not have that metric; record with -M %s",
				name, name);
		wanted[metric - metrics->items] = true;
	}
	return 0;
}

int metrics_select(metric_vec *metrics, const text_vec *lists, struct error *err)
{
	auto_free bool *wanted = alloc_zeroed(metrics->count, sizeof(*wanted));
	size_t kept = 0;

	vec_for_each(list, lists) {
		auto_free char *copy = alloc_string(*list);

		for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
			if (select_named(metrics, strsep(&name, ":"), wanted, err) < 0)
				return error_result(err);
		}
	}
	vec_for_each(metric, metrics) {
		if (lists->count && !wanted[metric - metrics->items] &&
		    (metric->is_builtin || metric->is_recorded))
			metric_fini(metric);
		else
			metrics->items[kept++] = *metric;
	}
	metrics->count = kept;
	return 0;
}

static bool run_has_counters(const struct catalog *catalog, const struct run *run,
			     const struct expression *expression)
{
	return !vec_any(counter, &expression->counters, !run_has_counter(catalog, run, *counter)) &&
	       !vec_any(meter, &expression->meters,
			isnan(meter_value(&catalog->meters.items[*meter],
					  run - catalog->runs.items)));
}

/* Once, not for each row: there may be as many runs as rows. */
static void choose_runs(struct metric *metric, const struct catalog *catalog)
{
	bool any_good =
		vec_any(run, &catalog->runs,
			!run->failed && run_has_counters(catalog, run, &metric->expression));

	metric->uses_run = alloc_zeroed(catalog->runs.count, sizeof(*metric->uses_run));
	vec_for_each(run, &catalog->runs) {
		if ((run->failed && any_good) ||
		    !run_has_counters(catalog, run, &metric->expression))
			continue;
		metric->has_runs = metric->uses_run[run - catalog->runs.items] = true;
		metric->wall_ns += run->elapsed_ns == TIME_UNKNOWN ? NAN : (double)run->elapsed_ns;
		metric->operations += run->operations > 0 ? run->operations : NAN;
	}
}

/* Meters are no thread's, so only the total of everything has them. Returns @out, or NULL. */
static double *sum_meters(const struct metric *metric, const struct rows *rows,
			  const struct row *row, double out[MAX_METERS])
{
	const struct catalog *catalog = rows->profile->catalog;

	if (row != &rows->total || rows->profile->filter->active || row_is_sampled(rows, row))
		return NULL;
	vec_for_each(meter, &metric->expression.meters) {
		out[*meter] = 0;
		for (size_t run = 0; run < catalog->runs.count; run++)
			out[*meter] += metric->uses_run[run] ?
					       meter_value(&catalog->meters.items[*meter], run) :
					       0;
	}
	return out;
}

/* With @rise added to counter @changed. */
static double value_with(struct metric *metric, const struct rows *rows, const struct row *row,
			 size_t changed, double rise)
{
	auto_free double *values = alloc_zeroed(rows->counter_count, sizeof(*values));
	struct expression_inputs inputs;
	double meters[MAX_METERS];

	if (!metric->uses_run)
		choose_runs(metric, rows->profile->catalog);
	vec_for_each(counter, &metric->expression.counters)
		values[*counter] = row_value_known(rows, row, *counter) ?
					   row_sum(rows, row, *counter, metric->uses_run) +
						   (*counter == changed ? rise : 0) :
					   NAN;
	inputs = (struct expression_inputs){
		values,		 (double)row->samples, (double)row->entries,
		metric->wall_ns, metric->operations,   sum_meters(metric, rows, row, meters)
	};
	return metric->has_runs ? expression_value(&metric->expression, &inputs) : NAN;
}

double metric_of_row(struct metric *metric, const struct rows *rows, const struct row *row)
{
	return value_with(metric, rows, row, 0, 0);
}

bool metric_is_estimated(const struct metric *metric, const struct profile *profile)
{
	return vec_any(counter, &metric->expression.counters,
		       profile_ledger(profile, *counter).is_rotated);
}

static bool row_is_strobed(const struct rows *rows, const struct row *row)
{
	return !grouping_has(&rows->grouping, KEY_LINE) && !grouping_has(&rows->grouping, KEY_PC) &&
	       scaling_strobe_windows(&rows->profile->scaling, row->place.function) >=
		       RELIABLE_HITS;
}

double metric_margin(struct metric *metric, const struct rows *rows, const struct row *row)
{
	double value = metric_of_row(metric, rows, row), squares = 0;

	vec_for_each(counter, &metric->expression.counters) {
		double margin = row_scaling_margin(rows, row, *counter);

		if (isinf(margin))
			return INFINITY;
		if (margin > 0)
			squares += pow(value_with(metric, rows, row, *counter, margin) - value, 2);
	}
	return sqrt(squares);
}

bool metric_is_unreliable(const struct metric *metric, const struct rows *rows,
			  const struct row *row)
{
	bool is_exact = profile_ledger(rows->profile, 0).known && !row_is_sampled(rows, row);
	const struct catalog *catalog = rows->profile->catalog;
	const id_vec *counters = &metric->expression.counters;

	if (is_exact || (counters->count && !rows->grouping.children &&
			 !vec_any(counter, counters, !counter_is_tallied(catalog, *counter))))
		return false;
	if (vec_any(counter, counters,
		    row_tallies(rows, row)[*counter].hits < RELIABLE_HITS &&
			    !counter_is_tallied(catalog, *counter)))
		return true;
	if (row_is_strobed(rows, row))
		return false;
	/* Purity describes a row's own samples, which under --children may be few of them. */
	return row->purity < RELIABLE_PURITY && 2 * row->self_samples > row->samples &&
	       (double)row->repeats < RELIABLE_REPEATS * (double)row->self_samples;
}
