// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The profile is compared with itself. That gives the means, the names of functions and the checks
 * that diff has, so that the two commands never disagree about a recording.
 */
#include "history/summarise.h"

#include <math.h>

#include "analyse/compare/gate.h"
#include "analyse/views/cautions.h"
#include "util/alloc.h"
#include "util/scope.h"

#define TOLERATED_LOSS_PERCENT 0.1
#define METER_RESOLUTION 1e-6 /* meters are in units such as joules, and not whole numbers */

struct ranked_function {
	const char *name;
	double weight; /* its largest share of any counter */
	double values[RESULT_MAX_COUNTERS];
};

static int check_counter(const struct diff_table *table, const struct matched_counter *counter,
			 struct error *err)
{
	const struct profile *profile = table->matching->profiles[SIDE_NEW];
	const char *name = table->matching->names[SIDE_NEW];
	auto_free char *event = alloc_string(counter->name);
	struct gate gate = { .event = event, .limit_percent = TOLERATED_LOSS_PERCENT };
	double lost = (double)profile->catalog->census.lost_records;
	struct ledger ledger;

	if (gate_judge(&gate, table, err) < 0)
		return error_result(err);
	if (counter->index[SIDE_NEW] < 0)
		return 0;
	ledger = profile_ledger(profile, counter->index[SIDE_NEW]);
	if (ledger.known && !ledger_closes(&ledger))
		return fail(err, EINVAL, "%s: counts of %s are missing; record it again", name,
			    counter->name);
	/* Another tool's file has no ledger to say what its lost records held. */
	if (!catalog_has_readings(profile->catalog) &&
	    100 * lost > TOLERATED_LOSS_PERCENT * (double)profile->samples)
		return fail(
			err, EINVAL,
			"%s lost records, so its totals are short; record it again with a larger buffer",
			name);
	return 0;
}

static struct result_counter describe_counter(const struct diff_table *table, size_t matched)
{
	const struct matched_counter *counter = &table->matching->counters.items[matched];
	const struct profile *profile = table->matching->profiles[SIDE_NEW];
	const struct estimate *total = &table->totals.items[matched].new;
	auto_free double *weights = matching_run_weights(table->matching, SIDE_NEW, counter);
	double runs = (double)total->runs;
	struct result_counter out = {
		.mean = total->mean,
		.error = runs > 1 ? sqrt(total->squares / (runs - 1) / runs) : 0,
		.nanoseconds = counter->nanoseconds,
		.is_exact = counter->split == SPLIT_REPEATABLE,
	};
	int index = counter->index[SIDE_NEW];
	struct tally whole;

	for (size_t run = 0; run < profile->catalog->runs.count; run++)
		out.resolution += weights[run] * (counter->meters[SIDE_NEW] ? METER_RESOLUTION : 1);
	if (index < 0 || counter->split != SPLIT_SAMPLED)
		return out;
	whole = profile_total(profile, index);
	out.sample = out.mean / fmax((double)whole.hits, 1);
	out.is_estimated = profile_ledger(profile, index).is_rotated ||
			   !catalog_has_readings(profile->catalog);
	/* A sum of samples with one period moves in whole periods. */
	if (!catalog_has_readings(profile->catalog) &&
	    whole.value == whole.hits * profile->catalog->counters.items[index].period)
		out.resolution = fmax(out.resolution, out.sample);
	return out;
}

/* A name such as libc.so.6+0x1234 means nothing in the next build. To be freed. */
static char *lasting_name(const struct diff_row *row)
{
	if (row->function && strcmp(row->function, NAME_UNKNOWN) != 0 &&
	    !strstr(row->function, "+0x"))
		return alloc_string(row->function);
	return row->module ? alloc_printf(NAME_UNKNOWN "@%s", row->module) :
			     alloc_string(NAME_UNKNOWN);
}

static int compare_ranks(const void *left, const void *right)
{
	const struct ranked_function *a = left, *b = right;

	return ORDER(b->weight, a->weight) ?: strcmp(a->name, b->name);
}

/* @kept has the matching's index for each of the result's counters. */
static void add_shares(struct result *result, const struct diff_table *table, const id_vec *kept,
		       struct strings *texts)
{
	auto_vec vec_of(struct ranked_function) functions = { 0 };
	scoped(map_fini) struct map numbers = { 0 };

	vec_for_each(row, &table->rows) {
		auto_free char *name = lasting_name(row);
		uint32_t text = strings_intern(texts, name), at = map_number(&numbers, text) - 1;
		struct ranked_function *function = vec_slot(&functions, at);

		function->name = strings_text(texts, text);
		for (size_t i = 0; i < kept->count; i++) {
			double total = result->counters.items[i].mean;

			if (kept->items[i] >= table->matching->counter_count || !total)
				continue;
			function->values[i] += row->tests[kept->items[i]].new.mean;
			function->weight = fmax(function->weight, function->values[i] / total);
		}
	}
	vec_sort(&functions, compare_ranks);
	vec_for_each(function, &functions) {
		for (uint32_t i = 0; i < kept->count; i++) {
			if (function->values[i] > 0)
				vec_push(&result->shares,
					 (struct result_share){ function->name, i,
								function->values[i] });
		}
	}
}

static int choose_counters(const struct diff_table *table, id_vec *kept, warning_vec *warnings,
			   struct error *err)
{
	const struct matching *matching = table->matching;

	for (size_t i = 0; i < matching->counters.count; i++) {
		const struct matched_counter *counter = &matching->counters.items[i];

		if (check_counter(table, counter, err) < 0)
			warnings_add(warnings, "%s is left out: %s", counter->name, err->message);
		else if (kept->count == RESULT_MAX_COUNTERS)
			warnings_add(warnings, "%s is left out: a result holds %d counters",
				     counter->name, RESULT_MAX_COUNTERS);
		else
			vec_push(kept, i);
		/* The elapsed time alone is not what was asked for. */
		if (i + 1 == matching->counter_count && !kept->count)
			return error_result(err);
	}
	return 0;
}

static void describe_recording(struct result *result, const struct profile *profile,
			       struct strings *texts, warning_vec *warnings)
{
	const struct catalog *catalog = profile->catalog;
	scoped(warnings_fini) warning_vec cautions = { 0 };
	auto_free char *method = alloc_printf(
		"%s%s",
		catalog_has_readings(catalog) ? gaps_method(catalog->gaps) : catalog->format,
		catalog_has_contexts(catalog) ? ", with --contexts" : "");

	result->runs = catalog->runs.count;
	result->settings[SETTING_CPU] =
		result_text(texts, facts_get(&catalog->facts, FACT_CPU_MODEL));
	result->settings[SETTING_KERNEL] =
		result_text(texts, facts_get(&catalog->facts, FACT_KERNEL));
	result->settings[SETTING_METHOD] = result_text(texts, method);
	profile_cautions(profile, &cautions);
	vec_for_each(caution, &cautions) {
		warnings_add(warnings, "%s", *caution);
		vec_push(&result->notes, result_text(texts, *caution));
	}
}

int result_summarise(struct result *result, struct profile *profile, const char *name,
		     struct strings *texts, warning_vec *warnings, struct error *err)
{
	const struct grouping by_function = { .keys = { KEY_FUNCTION }, .key_count = 1 };
	scoped(matching_fini) struct matching matching = { .profiles = { profile, profile },
							   .names = { name, name } };
	scoped(diff_table_fini) struct diff_table table = { 0 };
	auto_vec id_vec kept = { 0 };

	if (matching_init(&matching, err) < 0 ||
	    diff_table_init(&table, &matching, &by_function, err) < 0 ||
	    choose_counters(&table, &kept, warnings, err) < 0)
		return error_result(err);
	result->per_operation = matching.per_operation;
	vec_for_each(index, &kept) {
		struct result_counter counter = describe_counter(&table, *index);

		counter.name = result_text(texts, matching.counters.items[*index].name);
		vec_push(&result->counters, counter);
	}
	add_shares(result, &table, &kept, texts);
	describe_recording(result, profile, texts, warnings);
	return 0;
}
