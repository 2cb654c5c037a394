// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading and ordering finished rows. */
#include <math.h>

#include "analyse/views/rows.h"
#include "util/alloc.h"
#include "util/scope.h"

void row_tallies_by_run(const struct rows *rows, const struct row *row, size_t counter,
			struct tally *out)
{
	size_t run_count = rows->profile->catalog->runs.count;

	memset(out, 0, run_count * sizeof(*out));
	if (run_count == 1)
		out[0] = row_tallies(rows, row)[counter];
	for (uint32_t id = row->last_run; id; id = rows->runs.items[id - 1].earlier)
		out[rows->runs.items[id - 1].run] =
			rows->run_tallies.items[(id - 1) * rows->counter_count + counter];
}

bool run_counts_for(const struct catalog *catalog, const struct run *run, size_t counter)
{
	int slot = run_slot(run, counter);

	if (run->failed || !run->finished)
		return false;
	if (slot >= 0)
		return !(run->invalid_slots >> slot & 1);
	return !run->slot_count || !strcmp(catalog_counter_name(catalog, counter), OFF_CPU_COUNTER);
}

/* The one run of a thread or process that was in just one of several; else NULL. */
static const struct row_run *task_only_run(const struct rows *rows, const struct row *row)
{
	const struct row_run *last = row->last_run ? &rows->runs.items[row->last_run - 1] : NULL;

	return (row->context.thread || row->context.process) && last && !last->earlier ? last :
											 NULL;
}

struct summary row_summary(const struct rows *rows, const struct row *row, size_t counter,
			   bool per_operation)
{
	const struct catalog *catalog = rows->profile->catalog;
	auto_free struct tally *tallies = alloc_zeroed(catalog->runs.count, sizeof(*tallies));
	auto_free double *values = alloc_zeroed(catalog->runs.count, sizeof(*values));
	const struct row_run *only_run = task_only_run(rows, row);
	size_t count = 0;

	row_tallies_by_run(rows, row, counter, tallies);
	for (size_t i = 0; i < catalog->runs.count; i++) {
		const struct run *run = &catalog->runs.items[i];
		double divisor = per_operation ? run->operations : 1;

		/* Each run has threads of its own, and their absence from the others is no zero. */
		if (only_run && only_run->run != i)
			continue;
		if (run_counts_for(catalog, run, counter) && divisor > 0)
			values[count++] = (double)tallies[i].value / divisor;
	}
	return summary_of(values, count);
}

bool row_value_known(const struct rows *rows, const struct row *row, size_t counter)
{
	const struct catalog *catalog = rows->profile->catalog;
	const struct row_context *context = &row->context;
	uint64_t bit = counter < 64 ? 1ULL << counter : 0;

	if (profile_ledger(rows->profile, counter).invalid)
		return false;
	if ((size_t)context->cpu < catalog->cpus.count)
		return !(catalog->cpus.items[context->cpu].uncounted & bit);
	for (size_t i = 0; context->core_type && i < catalog->cpus.count; i++) {
		if (catalog->cpus.items[i].core_type == context->core_type)
			return !(catalog->cpus.items[i].uncounted & bit);
	}
	return true;
}

const char *thread_comm(const struct catalog *catalog, uint32_t thread)
{
	uint32_t comm = catalog->threads.items[thread].comm;

	return comm ? catalog_text(catalog, comm) : NULL;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_texts(const struct catalog *catalog, uint32_t a, uint32_t b)
{
	return a == b ? 0 : strcmp(catalog_text(catalog, a), catalog_text(catalog, b));
}

static int compare_identities(const struct profile *profile, const struct row *a,
			      const struct row *b)
{
	const struct catalog *catalog = profile->catalog;
	const struct function *functions = profile->functions->all.items;
	const struct thread *threads = catalog->threads.items;
	const int orders[] = {
		compare_texts(catalog, functions[a->place.function].name,
			      functions[b->place.function].name),
		compare_texts(catalog, a->place.module, b->place.module),
		ORDER(a->place.line, b->place.line),
		ORDER(a->place.pc, b->place.pc),
		ORDER(threads[a->context.process].pid, threads[b->context.process].pid),
		ORDER(threads[a->context.thread].tid, threads[b->context.thread].tid),
		ORDER(a->context.cpu, b->context.cpu),
		compare_texts(catalog, a->context.domain, b->context.domain),
		compare_texts(catalog, a->context.region, b->context.region),
	};

	for (size_t i = 0; i < ARRAY_SIZE(orders); i++) {
		if (orders[i])
			return orders[i];
	}
	return ORDER(a->id, b->id);
}

struct ordering {
	const struct profile *profile;
	const double *scores; /* by row id */
};

static int compare_rows(const void *left, const void *right, void *argument)
{
	const struct ordering *ordering = argument;
	const struct row *a = left, *b = right;
	int order = ORDER(ordering->scores[b->id], ordering->scores[a->id]);

	if (!order)
		order = ORDER(b->samples, a->samples);
	/* Under --children, a caller comes before a callee with the same value. */
	if (!order)
		order = ORDER(a->self_samples, b->self_samples);
	return order ? order : compare_identities(ordering->profile, a, b);
}

void rows_sort(struct rows *rows, row_scorer *score, const void *argument)
{
	auto_free double *scores = alloc_zeroed(rows->all.count + 1, sizeof(*scores));
	struct ordering ordering = { rows->profile, scores };

	vec_for_each(row, &rows->all) {
		double value = score(rows, row, argument);

		scores[row->id] = isnan(value) ? -INFINITY : value;
	}
	if (rows->all.count)
		qsort_r(rows->all.items, rows->all.count, sizeof(struct row), compare_rows,
			&ordering);
}
