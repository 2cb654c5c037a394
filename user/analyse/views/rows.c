// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/rows.h"

#include <math.h>

#include "analyse/views/expansion.h"
#include "analyse/views/recursion.h"
#include "model/counter_name.h"
#include "util/alloc.h"
#include "util/scope.h"

/* The row that a place counted for last. An entry has one scope, so it needs no other. */
struct latest_row {
	uint32_t scope;
	uint32_t id;
	size_t entry; /* plus one: a recursive stack counts once */
};

struct row_builder {
	struct rows *rows;
	const struct profile *profile;
	struct row_keys keys;
	struct recursion recursion;
	struct map row_ids; /* by place and scope */
	vec_of(struct latest_row) latest; /* by place */
	id_vec reached; /* the rows of the entry in hand */
	double *chances; /* by entry; see purity_chances() */
	int off_cpu; /* that counter, or -1 */
	bool rotates;
	bool by_context;
	bool filters_rows;
};

static void builder_fini(struct row_builder *builder)
{
	free(builder->recursion.next);
	row_keys_fini(&builder->keys);
	map_fini(&builder->row_ids);
	vec_fini(&builder->latest);
	vec_fini(&builder->reached);
	free(builder->chances);
}

static out_of_line uint32_t find_row(struct row_builder *builder, uint32_t place, uint32_t scope)
{
	struct rows *rows = builder->rows;
	uint32_t id = map_number(&builder->row_ids, pair_key(place, scope));

	if (unlikely(id > rows->all.count)) {
		struct row row = { .place = builder->keys.places.items[place - 1],
				   .scope = builder->keys.scopes.items[scope - 1],
				   .id = id };

		vec_push(&rows->all, row);
		vec_extend(&rows->tallies, ((size_t)id + 1) * 2 * rows->counter_count);
	}
	return id;
}

static struct row *row_of(struct rows *rows, uint32_t id)
{
	return id ? &rows->all.items[id - 1] : &rows->total;
}

static void add_tallies(const struct row_builder *builder, size_t entry, struct tally *sums)
{
	for (size_t i = 0; i < builder->rows->counter_count; i++)
		tally_add(&sums[i], profile_tally(builder->profile, entry, i));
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

static void add_margins(struct rows *rows, const struct row *row, size_t entry)
{
	const struct profile *profile = rows->profile;
	bool by_function = row_is_sampled(rows, row);

	vec_extend(&rows->margins, ((size_t)row->id + 1) * rows->counter_count);
	for (size_t i = 0; i < rows->counter_count; i++) {
		struct margin *sum = &rows->margins.items[row->id * rows->counter_count + i];
		struct margin part =
			scaling_margin(&profile->scaling, &profile->entries.items[entry], i,
				       (double)profile_tally(profile, entry, i).value, by_function);

		sum->shared += part.shared;
		sum->own_squared += part.own_squared;
	}
}

/* Add an entry to the values of @count rows that include what they call. Row 0 is the total. */
static void add_to_rows(struct row_builder *builder, const uint32_t *ids, size_t count,
			size_t index)
{
	const struct profile_entry entry = builder->profile->entries.items[index];
	uint64_t entries = builder->by_context ? entry.context_entries : entry.region_entries;
	struct rows *rows = builder->rows;
	const size_t counters = rows->counter_count;

	for (size_t i = 0; i < count; i++)
		row_of(rows, ids[i])->samples += entry.samples;
	for (size_t counter = 0; counter < counters; counter++) {
		struct tally tally = profile_tally(builder->profile, index, counter);
		struct tally *sums = rows->tallies.items + counter;

		for (size_t i = 0; i < count; i++)
			tally_add(&sums[2 * counters * ids[i]], tally);
	}
	for (size_t i = 0; (entries || entry.borders) && i < count; i++) {
		row_of(rows, ids[i])->entries += entries;
		row_of(rows, ids[i])->borders += entry.borders;
	}
	for (size_t i = 0; builder->rotates && i < count; i++)
		add_margins(rows, row_of(rows, ids[i]), index);
	for (size_t i = 0; builder->profile->catalog->runs.count > 1 && i < count; i++)
		add_to_run(builder, row_of(rows, ids[i]), index);
}

static void add_own(struct row_builder *builder, struct row *row, size_t index)
{
	const struct profile_entry *entry = &builder->profile->entries.items[index];
	struct rows *rows = builder->rows;
	struct tally *tallies = &rows->tallies.items[(size_t)row->id * 2 * rows->counter_count];

	if (unlikely(entry->owner.reason))
		row->wait_ns[entry->owner.reason] +=
			profile_tally(builder->profile, index, builder->off_cpu).value;
	row->self_samples += entry->samples;
	add_tallies(builder, index, tallies + rows->counter_count);
	if (entry->samples && row->place.function) {
		row->repeats += entry->repeats;
		row->chance_repeats +=
			entry->chance_repeats + (double)entry->samples * builder->chances[index];
	}
}

bool rows_have_entries(const struct rows *rows)
{
	return (grouping_has(&rows->grouping, KEY_REGION) ||
		grouping_has(&rows->grouping, KEY_CONTEXT)) &&
	       !grouping_needs_samples(&rows->grouping);
}

/* An entry that has only entries to a region or a context makes no row of its own elsewhere. */
static bool is_shown(const struct row_builder *builder, size_t index)
{
	const struct profile_entry *entry = &builder->profile->entries.items[index];
	bool shown = entry->samples ||
		     (rows_have_entries(builder->rows) &&
		      (!builder->by_context || entry->context_entries || entry->borders));

	for (size_t i = 0; !shown && i < builder->rows->counter_count; i++) {
		struct tally tally = profile_tally(builder->profile, index, i);

		shown = tally.value || tally.hits;
	}
	return shown;
}

/* Under --children, --module and --function keep whole stacks, but only their own rows. */
static bool is_filtered_out(const struct row_builder *builder, uint32_t frame, uint32_t place)
{
	struct code_filter *filter = builder->profile->code_filter;
	uint32_t function = builder->keys.places.items[place - 1].function;

	return !(function ? code_filter_has_function(filter, function) :
			    code_filter_has_frame(filter, frame));
}

static in_line void reach_place(struct row_builder *builder, uint32_t frame, uint32_t place,
				uint32_t scope, size_t index)
{
	struct latest_row *latest;

	if (unlikely(place >= builder->latest.count))
		vec_extend(&builder->latest, place + 1);
	latest = &builder->latest.items[place];
	if (latest->entry == index + 1 ||
	    (unlikely(builder->filters_rows) && is_filtered_out(builder, frame, place)))
		return;
	if (unlikely(latest->scope != scope))
		*latest = (struct latest_row){ scope, .id = find_row(builder, place, scope) };
	latest->entry = index + 1;
	vec_push(&builder->reached, latest->id);
}

static void reach_callers(struct row_builder *builder, uint32_t stack, uint32_t scope, size_t index)
{
	const struct code *code = &builder->profile->catalog->code;

	for (; stack; stack = recursion_next(&builder->recursion, stack)) {
		uint32_t frame = code_leaf(code, stack);
		const uint32_t *places;
		size_t count = row_keys_places(&builder->keys, frame, &places);

		for (size_t i = 0; i < count; i++)
			reach_place(builder, frame, places[i], scope, index);
	}
}

static void add_entry(struct row_builder *builder, size_t index)
{
	const struct owner *owner = &builder->profile->entries.items[index].owner;
	const struct code *code = &builder->profile->catalog->code;
	id_vec *reached = &builder->reached;

	reached->count = 0;
	vec_push(reached, 0);
	if (is_shown(builder, index) && owner->stack) {
		uint32_t scope = row_keys_scope(&builder->keys, owner);
		uint32_t own = code_leaf(code, profile_own_stack(builder->profile, owner));
		const uint32_t *places;

		row_keys_places(&builder->keys, own, &places);
		reach_place(builder, own, places[0], scope, index);
		if (reached->count > 1)
			add_own(builder, row_of(builder->rows, *vec_last(reached)), index);
		if (builder->rows->grouping.children)
			reach_callers(builder, owner->stack, scope, index);
	}
	add_own(builder, &builder->rows->total, index);
	add_to_rows(builder, reached->items, reached->count, index);
}

static double score_first_counter(const struct rows *rows, const struct row *row,
				  const void *argument maybe_unused)
{
	bool by_counter = rows->counter_count && row_value_known(rows, row, 0) &&
			  !rows->profile->catalog->counts_states;

	return row_value(rows, row, by_counter ? 0 : MEASURE_SAMPLES);
}

static bool runs_have_operations(const struct catalog *catalog)
{
	bool any = false;

	vec_for_each(run, &catalog->runs) {
		if (!run->failed && run->finished && run->operations <= 0)
			return false;
		any |= !run->failed && run->finished;
	}
	return any;
}

static size_t name_bytes(const struct profile *profile, const struct row *row)
{
	const struct function *function = &profile->functions->all.items[row->place.function];
	const uint32_t names[] = { function->name,	 function->file,    row->place.module,
				   row->place.file,	 row->scope.domain, row->scope.region,
				   row->scope.core_type, row->scope.context };
	size_t bytes = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		bytes += strlen(catalog_text(profile->catalog, names[i]));
	return bytes;
}

int rows_init(struct rows *rows, const struct profile *profile, const struct grouping *grouping,
	      struct error *err)
{
	scoped(builder_fini) struct row_builder builder = {
		.rows = rows,
		.profile = profile,
		.keys = { .grouping = grouping, .functions = profile->functions },
		.chances = purity_chances(profile, 0),
		.off_cpu = catalog_find_counter(profile->catalog, OFF_CPU_COUNTER),
		.by_context = grouping_has(grouping, KEY_CONTEXT),
		.filters_rows = profile->code_filter->selects && profile->options.children,
		.rotates = vec_any(run, &profile->catalog->runs, run_rotates(run)),
	};
	uint64_t bytes = 0;

	*rows = (struct rows){ .profile = profile,
			       .grouping = *grouping,
			       .counter_count = profile->catalog->counters.count,
			       .per_operation = runs_have_operations(profile->catalog),
			       .total = { .scope.cpu = CPU_UNKNOWN, .purity = NAN } };
	vec_extend(&rows->tallies, 2 * rows->counter_count);
	if (rows->grouping.children && recursion_init(&builder.recursion, profile, err) < 0)
		return error_result(err);
	for (size_t i = 0; i < profile->entries.count; i++) {
		add_entry(&builder, i);
		if (expansion_check(profile, EXPANSION_ROWS, MAX(rows->all.count, rows->runs.count),
				    err) < 0)
			return error_result(err);
	}
	vec_for_each(row, &rows->all) {
		row->purity = purity_of(row->place.function ? row->self_samples : 0, row->repeats,
					row->chance_repeats);
		bytes += name_bytes(profile, row);
		if (expansion_check(profile, EXPANSION_NAME_BYTES, bytes, err) < 0)
			return error_result(err);
	}
	rows_sort(rows, score_first_counter, NULL);
	return 0;
}

void rows_fini(struct rows *rows)
{
	vec_fini(&rows->all);
	vec_fini(&rows->tallies);
	vec_fini(&rows->margins);
	vec_fini(&rows->runs);
	vec_fini(&rows->run_tallies);
}

double row_scaling_margin(const struct rows *rows, const struct row *row, size_t counter)
{
	size_t at = row->id * rows->counter_count + counter;

	return at < rows->margins.count ? margin_size(rows->margins.items[at]) : 0;
}

double row_margin(const struct rows *rows, const struct row *row, size_t counter)
{
	double margin = row_scaling_margin(rows, row, counter);

	/* As for any counter, a function's share is only as sure as its samples make it. */
	if (row_is_sampled(rows, row) && row->samples)
		margin = hypot(margin,
			       2 * row_value(rows, row, (int)counter) / sqrt((double)row->samples));
	return margin;
}

static struct tally run_tally(const struct rows *rows, uint32_t id, size_t counter)
{
	return rows->run_tallies.items[(id - 1) * rows->counter_count + counter];
}

void row_add_by_run(const struct rows *rows, const struct row *row, size_t counter,
		    struct tally *sums)
{
	if (rows->profile->catalog->runs.count == 1)
		tally_add(sums, row_tallies(rows, row)[counter]);
	for (uint32_t id = row->last_run; id; id = rows->runs.items[id - 1].earlier)
		tally_add(&sums[rows->runs.items[id - 1].run], run_tally(rows, id, counter));
}

double row_sum(const struct rows *rows, const struct row *row, size_t counter, const bool *uses_run)
{
	double sum = 0;

	if (rows->profile->catalog->runs.count == 1 && *uses_run)
		sum = (double)row_tallies(rows, row)[counter].value;
	for (uint32_t id = row->last_run; id; id = rows->runs.items[id - 1].earlier)
		sum += uses_run[rows->runs.items[id - 1].run] ?
			       (double)run_tally(rows, id, counter).value :
			       0;
	return sum;
}

bool run_counts_for(const struct catalog *catalog, const struct run *run, size_t counter)
{
	int slot = run_slot(run, counter);

	if (run->failed || !run->finished)
		return false;
	if (slot >= 0)
		return !(run->invalid_slots >> slot & 1);
	return run_has_counter(catalog, run, counter);
}

/* A thread or process that was in just one of several runs: its absence from the others is no zero. */
static bool is_of_one_run(const struct rows *rows, const struct row *row)
{
	return (row->scope.thread || row->scope.process) && row->last_run &&
	       !rows->runs.items[row->last_run - 1].earlier;
}

struct summary row_summary(const struct rows *rows, const struct row *row, size_t counter)
{
	const struct catalog *catalog = rows->profile->catalog;
	bool is_single = is_of_one_run(rows, row);
	size_t first = is_single ? rows->runs.items[row->last_run - 1].run : 0;
	size_t runs = is_single ? 1 : catalog->runs.count, count = 0;
	auto_free struct tally *tallies = alloc_zeroed(runs, sizeof(*tallies));
	auto_free double *values = alloc_zeroed(runs, sizeof(*values));

	if (is_single)
		*tallies = row_tallies(rows, row)[counter];
	else
		row_add_by_run(rows, row, counter, tallies);
	for (size_t i = 0; i < runs; i++) {
		const struct run *run = &catalog->runs.items[first + i];
		double divisor = rows->per_operation ? run->operations : 1;

		if (run_counts_for(catalog, run, counter) && divisor > 0)
			values[count++] = (double)tallies[i].value / divisor;
	}
	return summary_of(values, row_value_known(rows, row, counter) ? count : 0);
}

int rows_check_summaries(const struct rows *rows, size_t count, struct error *err)
{
	uint64_t values = 0;

	for (size_t i = 0; i < count; i++)
		values += is_of_one_run(rows, &rows->all.items[i]) ?
				  1 :
				  rows->profile->catalog->runs.count;
	return expansion_check(rows->profile, EXPANSION_RUNS, values, err);
}

bool row_value_known(const struct rows *rows, const struct row *row, size_t counter)
{
	const struct catalog *catalog = rows->profile->catalog;
	const struct row_scope *scope = &row->scope;
	uint64_t bit = counter < 64 ? 1ULL << counter : 0;

	if (profile_ledger(rows->profile, counter).invalid)
		return false;
	if ((size_t)scope->cpu < catalog->cpus.count)
		return !(catalog->cpus.items[scope->cpu].uncounted & bit);
	for (size_t i = 0; scope->core_type && i < catalog->cpus.count; i++) {
		if (catalog->cpus.items[i].core_type == scope->core_type)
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
		ORDER(threads[a->scope.process].pid, threads[b->scope.process].pid),
		ORDER(threads[a->scope.thread].tid, threads[b->scope.thread].tid),
		ORDER(a->scope.cpu, b->scope.cpu),
		compare_texts(catalog, a->scope.domain, b->scope.domain),
		compare_texts(catalog, a->scope.region, b->scope.region),
		compare_texts(catalog, a->scope.context, b->scope.context),
		ORDER(a->scope.reason, b->scope.reason),
	};

	for (size_t i = 0; i < ARRAY_SIZE(orders); i++) {
		if (orders[i])
			return orders[i];
	}
	return ORDER(a->id, b->id);
}

static int compare_rows(const void *left, const void *right, void *profile)
{
	const struct row *a = left, *b = right;
	int order = ORDER(b->score, a->score) ?: ORDER(b->samples, a->samples);

	/* Under --children, a caller comes before a callee with the same value. */
	order = order ?: ORDER(a->self_samples, b->self_samples);
	return order ?: compare_identities(profile, a, b);
}

void rows_sort(struct rows *rows, row_scorer *score, const void *argument)
{
	vec_for_each(row, &rows->all) {
		double value = score(rows, row, argument);

		row->score = isnan(value) ? -INFINITY : value;
	}
	if (rows->all.count)
		qsort_r(rows->all.items, rows->all.count, sizeof(struct row), compare_rows,
			(void *)rows->profile);
}
