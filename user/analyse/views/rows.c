// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/rows.h"

#include <math.h>

#include "analyse/views/purity.h"
#include "analyse/views/recursion.h"
#include "util/alloc.h"
#include "util/scope.h"

/* The sums behind a row's purity, and the entry that it last took, to count recursion once. */
struct row_work {
	size_t last_entry;
	double chance_repeats; /* those expected if samples fell independently */
};

struct row_builder {
	struct rows *rows;
	const struct profile *profile;
	struct row_keys keys;
	struct recursion recursion;
	struct map row_ids; /* by place and context */
	vec_of(struct row_work) work; /* by row id */
	double *chances; /* by entry; see purity_chances() */
};

static void make_room(struct row_builder *builder, uint32_t id)
{
	vec_extend(&builder->rows->tallies, ((size_t)id + 1) * 2 * builder->rows->counter_count);
	vec_extend(&builder->work, (size_t)id + 1);
}

static struct row *find_row(struct row_builder *builder, uint32_t place, uint32_t context)
{
	struct rows *rows = builder->rows;
	uint32_t id = map_get(&builder->row_ids, pair_key(place, context));

	if (unlikely(!id)) {
		struct row row = { .place = builder->keys.places.items[place - 1],
				   .context = builder->keys.contexts.items[context - 1],
				   .id = rows->all.count + 1 };

		id = row.id;
		vec_push(&rows->all, row);
		map_set(&builder->row_ids, pair_key(place, context), id);
		make_room(builder, id);
	}
	return &rows->all.items[id - 1];
}

static void add_tallies(const struct row_builder *builder, size_t entry, struct tally *sums)
{
	for (size_t i = 0; i < builder->rows->counter_count; i++) {
		struct tally tally = profile_tally(builder->profile, entry, i);

		sums[i].value += tally.value;
		sums[i].hits += tally.hits;
	}
}

/* Entries come in order of run, so only the head of the row's list can be the one. */
static void add_to_run(struct row_builder *builder, struct row *row, size_t entry)
{
	struct rows *rows = builder->rows;
	struct row_run head = { builder->profile->entries.items[entry].owner.run, row->last_run };

	if (!row->last_run || rows->runs.items[row->last_run - 1].run != head.run) {
		vec_push(&rows->runs, head);
		row->last_run = rows->runs.count;
		vec_extend(&rows->run_tallies, rows->runs.count * rows->counter_count);
	}
	add_tallies(builder, entry,
		    &rows->run_tallies.items[(row->last_run - 1) * rows->counter_count]);
}

static void add_to_row(struct row_builder *builder, struct row *row, size_t index, bool is_own)
{
	const struct profile_entry *entry = &builder->profile->entries.items[index];
	struct rows *rows = builder->rows;
	struct tally *tallies = &rows->tallies.items[(size_t)row->id * 2 * rows->counter_count];
	struct row_work *work = &builder->work.items[row->id];

	if (work->last_entry == index + 1)
		return;
	work->last_entry = index + 1;
	row->samples += entry->samples;
	row->region_entries += entry->region_entries;
	add_tallies(builder, index, tallies);
	if (builder->profile->catalog->runs.count > 1)
		add_to_run(builder, row, index);
	if (!is_own)
		return;
	row->self_samples += entry->samples;
	add_tallies(builder, index, tallies + rows->counter_count);
	if (entry->samples && row->place.function) {
		row->repeats += entry->repeats;
		work->chance_repeats +=
			entry->chance_repeats + (double)entry->samples * builder->chances[index];
	}
}

/* An entry that only counts a region's entries makes no row of its own elsewhere. */
static bool is_shown(const struct row_builder *builder, size_t index)
{
	const struct grouping *grouping = &builder->rows->grouping;
	bool shown = builder->profile->entries.items[index].samples ||
		     (grouping_has(grouping, KEY_REGION) && !grouping_needs_samples(grouping));

	for (size_t i = 0; !shown && i < builder->rows->counter_count; i++) {
		struct tally tally = profile_tally(builder->profile, index, i);

		shown = tally.value || tally.hits;
	}
	return shown;
}

static void add_entry(struct row_builder *builder, size_t index)
{
	const struct owner *owner = &builder->profile->entries.items[index].owner;
	const struct code *code = &builder->profile->catalog->code;
	uint32_t context;

	add_to_row(builder, &builder->rows->total, index, true);
	if (!is_shown(builder, index))
		return;
	context = row_keys_context(&builder->keys, owner);
	for (uint32_t stack = owner->stack; stack;
	     stack = recursion_next(&builder->recursion, stack)) {
		const uint32_t *places;
		size_t count = row_keys_places(&builder->keys, code_leaf(code, stack), &places);

		for (size_t i = 0; i < count; i++)
			add_to_row(builder, find_row(builder, places[i], context), index,
				   stack == owner->stack && !i);
		if (!builder->rows->grouping.children)
			break;
	}
}

static double purity(const struct row *row, const struct row_work *work)
{
	if (!row->self_samples || !row->place.function)
		return NAN;
	return purity_of(row->self_samples, row->repeats, work->chance_repeats);
}

static double score_first_counter(const struct rows *rows, const struct row *row,
				  const void *argument maybe_unused)
{
	return (double)(rows->counter_count && row_value_known(rows, row, 0) ?
				row_tallies(rows, row)[0].value :
				row->samples);
}

void rows_init(struct rows *rows, const struct profile *profile, const struct grouping *grouping)
{
	struct row_builder builder = {
		.rows = rows,
		.profile = profile,
		.keys = { .grouping = grouping, .functions = profile->functions },
		.recursion.code = &profile->catalog->code,
		.chances = purity_chances(profile, 0),
	};

	*rows = (struct rows){ .profile = profile,
			       .grouping = *grouping,
			       .counter_count = profile->catalog->counters.count,
			       .total = { .context.cpu = CPU_UNKNOWN, .purity = NAN } };
	make_room(&builder, 0);
	for (size_t i = 0; i < profile->entries.count; i++)
		add_entry(&builder, i);
	vec_for_each(row, &rows->all)
		row->purity = purity(row, &builder.work.items[row->id]);
	rows_sort(rows, score_first_counter, NULL);

	recursion_fini(&builder.recursion);
	row_keys_fini(&builder.keys);
	map_fini(&builder.row_ids);
	vec_fini(&builder.work);
	free(builder.chances);
}

void rows_fini(struct rows *rows)
{
	vec_fini(&rows->all);
	vec_fini(&rows->tallies);
	vec_fini(&rows->runs);
	vec_fini(&rows->run_tallies);
}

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
	const double *scores = ordering->scores;
	int order = ORDER(scores[b->id], scores[a->id]) ?: ORDER(b->samples, a->samples);

	/* Under --children, a caller comes before a callee with the same value. */
	order = order ?: ORDER(a->self_samples, b->self_samples);
	return order ?: compare_identities(ordering->profile, a, b);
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
