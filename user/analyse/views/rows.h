/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_ROWS_H
#define ANALYSE_VIEWS_ROWS_H

/* A profile grouped by the keys of --by. */

#include "analyse/views/grouping.h"
#include "analyse/views/statistics.h"

/* A row's share of one run: a list, latest first. */
struct row_run {
	uint32_t run;
	uint32_t earlier;
};

struct row {
	struct row_place place;
	struct row_scope scope;
	uint64_t samples;
	uint64_t self_samples; /* less than samples only under --children */
	uint64_t entries; /* to its context, if the rows are by that; else to its region */
	uint64_t borders; /* of contexts */
	uint64_t wait_ns[REASON_COUNT]; /* its own time off the CPU */
	uint64_t repeats; /* its own samples whose thread's previous one was in the same function */
	double purity; /* NAN without samples of its own, or without a function */

	/* Private. */
	uint32_t id;
	uint32_t last_run;
	double chance_repeats; /* those expected if samples fell independently */
	double score;
};

struct rows {
	const struct profile *profile;
	struct grouping grouping;
	size_t counter_count;
	bool per_operation; /* every run that counts in statistics knows its operations */
	vec_of(struct row) all;
	struct row total; /* of the whole profile; for use with the functions below */

	/* Private. */
	vec_of(struct tally) tallies; /* for each row, its values and then its own values */
	vec_of(struct margin)
		margins; /* like the first half of those; none unless a counter rotated */
	vec_of(struct row_run) runs;
	vec_of(struct tally) run_tallies;
};

/* They come sorted by the first counter, and need rows_fini() even if they are past a cap. */
int rows_init(struct rows *rows, const struct profile *profile, const struct grouping *grouping,
	      struct error *err);
void rows_fini(struct rows *rows);

/* Over all runs: with what the row calls under --children, and without. */
static inline const struct tally *row_tallies(const struct rows *rows, const struct row *row)
{
	return &rows->tallies.items[(size_t)row->id * 2 * rows->counter_count];
}

static inline const struct tally *row_self_tallies(const struct rows *rows, const struct row *row)
{
	return row_tallies(rows, row) + rows->counter_count;
}

static inline double row_value(const struct rows *rows, const struct row *row, int counter)
{
	return (double)(counter == MEASURE_SAMPLES ? row->samples :
						     row_tallies(rows, row)[counter].value);
}

/* Whether its values are a split by samples, and not counted. */
static inline bool row_is_sampled(const struct rows *rows, const struct row *row)
{
	return (row != &rows->total && grouping_needs_samples(&rows->grouping)) ||
	       filter_selects_code(rows->profile->filter);
}

/* Whether they have ->entries, which no function has. */
bool rows_have_entries(const struct rows *rows);

/* Half of the 95% interval of a rotated counter's value, with what the row calls; may be infinite. */
double row_margin(const struct rows *rows, const struct row *row, size_t counter);

/* The part of that which comes from scaling. The rest cancels out in a ratio. */
double row_scaling_margin(const struct rows *rows, const struct row *row, size_t counter);

/* Add the row's tally in each run to that run's item of @sums. */
void row_add_by_run(const struct rows *rows, const struct row *row, size_t counter,
		    struct tally *sums);

/* The row's value in the runs that @uses_run marks. */
double row_sum(const struct rows *rows, const struct row *row, size_t counter,
	       const bool *uses_run);

/* True when @run counted @counter and belongs in statistics: it neither failed nor was cut. */
bool run_counts_for(const struct catalog *catalog, const struct run *run, size_t counter);

/* The row's value over the runs that count; for each operation, where the rows know those. */
struct summary row_summary(const struct rows *rows, const struct row *row, size_t counter);

/* Fails if summaries of the first @count rows would be past the cap on rows times runs. */
int rows_check_summaries(const struct rows *rows, size_t count, struct error *err);

/* False when the counter is invalid, or the row's CPU or core type lacks it. */
bool row_value_known(const struct rows *rows, const struct row *row, size_t counter);

/* Order by @score, highest first and NAN last; ties keep an order that depends only on names. */
typedef double row_scorer(const struct rows *rows, const struct row *row, const void *argument);
void rows_sort(struct rows *rows, row_scorer *score, const void *argument);

#endif
