// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/diff_table.h"

#include <math.h>

#include "analyse/compare/line_map.h"
#include "analyse/compare/moved_rows.h"
#include "analyse/views/expansion.h"
#include "analyse/views/rows.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

/* What rows must share to be one. Texts are ids in the builder's strings. */
struct match_key {
	uint32_t function, module, file, line, thread, process, cpu, domain, region, core_type,
		context, reason;
};

struct member {
	struct match_key key;
	enum side side;
	const struct row *row;
	bool lost_line; /* the other side has no lines in its function */
};

/* One side's runs, for one counter. */
struct side_runs {
	double *divisors;
	struct tally *wholes;
	bool is_exact; /* the wholes, each run's total, were counted and not sampled */
	enum counter_split split;
};

struct diff_builder {
	struct diff_table *changes;
	const struct matching *matching;
	struct rows rows[SIDE_COUNT];
	vec_of(struct side_runs) runs; /* by counter, then side */
	vec_of(struct member) members;
	struct line_map line_map;
	struct strings strings;
};

static struct diff_row describe(const struct profile *profile, const struct row *row)
{
	const struct catalog *catalog = profile->catalog;
	const struct function *function = &profile->functions->all.items[row->place.function];

	return (struct diff_row){
		.function = catalog_name(catalog, function->name),
		.module = catalog_name(catalog, row->place.module),
		.file = catalog_name(catalog, row->place.file ? row->place.file : function->file),
		.line = row->place.line,
		.thread = thread_comm(catalog, row->scope.thread),
		.process = thread_comm(catalog, row->scope.process),
		.cpu = row->scope.cpu,
		.domain = catalog_name(catalog, row->scope.domain),
		.region = catalog_name(catalog, row->scope.region),
		.core_type = catalog_name(catalog, row->scope.core_type),
		.context = catalog_name(catalog, row->scope.context),
		.reason = wait_reason_name(row->scope.reason),
	};
}

static uint32_t intern(struct diff_builder *builder, const char *text)
{
	return text ? strings_intern(&builder->strings, text) : 0;
}

static void add_member(struct diff_builder *builder, enum side side, const struct row *row)
{
	struct diff_row names = describe(builder->matching->profiles[side], row);
	const id_vec *function_ids = &builder->matching->function_ids[side];
	struct member member = { .side = side, .row = row };

	member.key = (struct match_key){
		.function = function_ids->items[row->place.function],
		.module = row->place.function ? 0 : intern(builder, names.module),
		.file = row->place.file ? intern(builder, file_base_name(names.file)) : 0,
		.line = names.line,
		.thread = intern(builder, names.thread),
		.process = intern(builder, names.process),
		.cpu = names.cpu,
		.domain = intern(builder, names.domain),
		.region = intern(builder, names.region),
		.core_type = intern(builder, names.core_type),
		.context = intern(builder, names.context),
		.reason = row->scope.reason,
	};
	if (side == SIDE_BASE && names.line)
		member.key.line = line_map_find(&builder->line_map, member.key.function,
						row->place.file, names.line);
	vec_push(&builder->members, member);
}

/* Where only one side has lines, each would look new or gone, so compare the function whole. */
static void drop_one_sided_lines(struct diff_builder *builder)
{
	auto_vec byte_vec seen = { 0 }, lined = { 0 }; /* by function: a bit for each side */

	vec_for_each(member, &builder->members) {
		*vec_slot(&seen, member->key.function) |= 1 << member->side;
		*vec_slot(&lined, member->key.function) |= !!member->key.line << member->side;
	}
	vec_for_each(member, &builder->members) {
		uint32_t function = member->key.function;

		if (!*vec_slot(&lined, function) ||
		    *vec_slot(&lined, function) == *vec_slot(&seen, function))
			continue;
		member->key.file = member->key.line = 0;
		member->lost_line = builder->changes->lacks_lines = true;
	}
}

static void add_members(struct diff_builder *builder)
{
	if (grouping_has(&builder->changes->grouping, KEY_LINE))
		line_map_init(&builder->line_map, builder->matching, 0);
	for (int side = 0; side < SIDE_COUNT; side++) {
		vec_for_each(row, &builder->rows[side].all)
			add_member(builder, side, row);
	}
	drop_one_sided_lines(builder);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return memcmp(&a->key, &b->key, sizeof(a->key)) ?: ORDER(a->side, b->side);
}

static struct estimate estimate_runs(const struct side_runs *runs, const struct tally *parts,
				     size_t run_count, bool is_sampled)
{
	struct estimate estimate = { .is_repeatable = runs->split == SPLIT_REPEATABLE };

	for (size_t run = 0; run < run_count; run++) {
		double divisor = runs->divisors[run], variance = 0;

		if (!(divisor > 0))
			continue;
		if (runs->split == SPLIT_SAMPLED && (is_sampled || !runs->is_exact))
			variance = sampling_variance(parts[run], runs->wholes[run], runs->is_exact);
		estimate_add(&estimate, (double)parts[run].value / divisor,
			     variance / (divisor * divisor));
	}
	return estimate;
}

static struct estimate estimate_meter(const struct meter *meter, const double *divisors,
				      size_t run_count)
{
	struct estimate estimate = { 0 };

	for (size_t run = 0; run < run_count; run++) {
		if (divisors[run] > 0 && !isnan(meter_value(meter, run)))
			estimate_add(&estimate, meter_value(meter, run) / divisors[run], 0);
	}
	return estimate;
}

static struct estimate estimate_total(struct diff_builder *builder, enum side side,
				      const struct matched_counter *counter)
{
	const struct profile *profile = builder->matching->profiles[side];
	size_t run_count = profile->catalog->runs.count;
	struct side_runs *runs = vec_add(&builder->runs);
	int index = counter->index[side];

	runs->split = counter->split;
	runs->divisors = matching_divisors(builder->matching, side, counter);
	if (counter->meters[side])
		return estimate_meter(counter->meters[side], runs->divisors, run_count);
	runs->wholes = alloc_zeroed(run_count, sizeof(*runs->wholes));
	runs->is_exact = index < 0 || (catalog_has_readings(profile->catalog) &&
				       !filter_selects_code(profile->filter));
	if (index >= 0)
		row_add_by_run(&builder->rows[side], &builder->rows[side].total, index,
			       runs->wholes);
	for (size_t run = 0; index < 0 && run < run_count; run++) {
		const struct run *whole = &profile->catalog->runs.items[run];

		runs->wholes[run].value =
			counter->is_memory ? whole->peak_memory.bytes : whole->elapsed_ns;
	}
	return estimate_runs(runs, runs->wholes, run_count, false);
}

/* Several of a side's rows make one when they differ only in ids, as threads of one name do. */
static struct estimate estimate_row(const struct diff_builder *builder, enum side side,
				    size_t counter, const struct member *members, size_t count)
{
	size_t run_count = builder->matching->profiles[side]->catalog->runs.count;
	auto_free struct tally *sums = alloc_zeroed(run_count, sizeof(*sums));
	struct side_runs runs = builder->runs.items[counter * SIDE_COUNT + side];
	bool by_code = grouping_needs_samples(&builder->changes->grouping);
	int index = builder->matching->counters.items[counter].index[side];
	struct estimate estimate;
	double margin = 0;

	for (size_t i = 0; i < count; i++) {
		if (members[i].side != side)
			continue;
		row_add_by_run(&builder->rows[side], members[i].row, index, sums);
		margin += row_scaling_margin(&builder->rows[side], members[i].row, index);
	}
	/* A tally's callers come from samples, and a function with none has no callers at all. */
	if (runs.split != SPLIT_SAMPLED && by_code && builder->changes->grouping.children) {
		runs.split = SPLIT_SAMPLED;
		runs.is_exact = false;
	}
	estimate = estimate_runs(&runs, sums, run_count, by_code);
	/* Among several runs, the error of scaling shows as their spread. */
	if (by_code && run_count == 1 && estimate.runs)
		estimate.sampling_variances +=
			pow(fmin(margin / runs.divisors[0], estimate.mean) / 2, 2);
	return estimate;
}

static double mean_entries(const struct matching *matching, const struct member *member)
{
	double divisor = 0;

	vec_for_each(run, &matching->profiles[member->side]->catalog->runs)
		divisor += matching->per_operation ? run->operations : 1;
	return (double)member->row->entries / divisor;
}

static void add_row(struct diff_builder *builder, const struct member *members, size_t count)
{
	struct diff_table *changes = builder->changes;
	const struct member *latest = &members[count - 1];
	struct diff_row row = describe(builder->matching->profiles[latest->side], latest->row);
	bool has_value = false;

	for (size_t i = 0; i < builder->matching->counter_count; i++) {
		struct estimate base = estimate_row(builder, SIDE_BASE, i, members, count);
		struct estimate new = estimate_row(builder, SIDE_NEW, i, members, count);

		vec_push(&changes->tests, t_test_of(&base, &new));
		has_value |= base.mean || new.mean;
	}
	for (size_t i = 0; row.context && i < count; i++)
		row.entries[members[i].side] += mean_entries(builder->matching, &members[i]);
	row.present[members->side] = row.present[latest->side] = true;
	if (members->side == SIDE_BASE)
		row.base_line = members->row->place.line;
	if (latest->lost_line) {
		row.file = NULL;
		row.line = row.base_line = 0;
	}
	row.function_id = members->key.function;
	if (has_value)
		vec_push(&changes->rows, row);
	else
		changes->tests.count -= builder->matching->counter_count;
}

static int add_rows(struct diff_builder *builder, struct error *err)
{
	struct profile *const *profiles = builder->matching->profiles;
	struct diff_table *changes = builder->changes;
	const struct member *members;
	auto_vec id_vec starts = { 0 }; /* of each group of members that share a key */

	add_members(builder);
	vec_sort(&builder->members, compare_members);
	members = builder->members.items;
	for (size_t i = 0; i < builder->members.count; i++) {
		if (!i || memcmp(&members[i].key, &members[i - 1].key, sizeof(members->key)) != 0)
			vec_push(&starts, i);
	}
	for (int side = 0; side < SIDE_COUNT; side++) {
		if (expansion_check(profiles[side], EXPANSION_RUNS,
				    starts.count * profiles[side]->catalog->runs.count, err) < 0)
			return error_result(err);
	}
	vec_push(&starts, builder->members.count);
	for (size_t i = 0; i + 1 < starts.count; i++)
		add_row(builder, &members[starts.items[i]], starts.items[i + 1] - starts.items[i]);
	for (size_t i = 0; i < changes->rows.count; i++)
		changes->rows.items[i].tests =
			&changes->tests.items[i * builder->matching->counter_count];
	if (moved_rows_retest(changes, err) < 0)
		return error_result(err);
	t_tests_correct(changes->tests.items, changes->tests.count);
	return 0;
}

/* A function's file is worth showing only where it tells namesakes apart. */
static void drop_needless_files(struct diff_builder *builder)
{
	auto_vec id_vec first_file = { 0 };
	auto_vec byte_vec has_namesake = { 0 };

	vec_for_each(row, &builder->changes->rows) {
		uint32_t name = intern(builder, row->function),
			 file = 1 + intern(builder, row->file);
		uint32_t *first = vec_slot(&first_file, name);

		*first = *first ? *first : file;
		*vec_slot(&has_namesake, name) |= *first != file;
	}
	vec_for_each(row, &builder->changes->rows) {
		uint32_t name = intern(builder, row->function);

		if (!row->line && !*vec_slot(&has_namesake, name))
			row->file = NULL;
	}
}

static void builder_fini(struct diff_builder *builder)
{
	for (int side = 0; side < SIDE_COUNT; side++)
		rows_fini(&builder->rows[side]);
	vec_for_each(runs, &builder->runs) {
		free(runs->divisors);
		free(runs->wholes);
	}
	vec_fini(&builder->runs);
	vec_fini(&builder->members);
	line_map_fini(&builder->line_map);
	strings_fini(&builder->strings);
}

int diff_table_init(struct diff_table *changes, const struct matching *matching,
		    const struct grouping *grouping, struct error *err)
{
	scoped(builder_fini) struct diff_builder builder = { .changes = changes,
							     .matching = matching };

	*changes = (struct diff_table){ .matching = matching, .grouping = *grouping };
	for (int side = 0; side < SIDE_COUNT; side++) {
		if (rows_init(&builder.rows[side], matching->profiles[side], grouping, err) < 0)
			return fail_within(err, "%s", matching->names[side]);
	}
	vec_for_each(counter, &matching->counters) {
		struct estimate base = estimate_total(&builder, SIDE_BASE, counter);
		struct estimate new = estimate_total(&builder, SIDE_NEW, counter);

		vec_push(&changes->totals, t_test_of(&base, &new));
	}
	if (!diff_table_lacks_samples(changes) && add_rows(&builder, err) < 0)
		return error_result(err);
	drop_needless_files(&builder);
	return 0;
}

void diff_table_fini(struct diff_table *changes)
{
	vec_fini(&changes->totals);
	vec_fini(&changes->rows);
	vec_fini(&changes->tests);
}

char *diff_row_label(const struct diff_row *row)
{
	const char *name = row->function ? row->function : NAME_UNKNOWN;

	return row->file && !row->line ? alloc_printf("%s@%s", name, file_base_name(row->file)) :
					 alloc_string(name);
}

/* A row that only took in moved cost has a large rise to show, and nothing to tell. */
static double rank_of(const struct t_test *test)
{
	if (!test->base.mean && !test->new.mean)
		return -2;
	return test->moved > 0 && !test->significant ? -1 : fabs(test->change);
}

static int compare_changes(const void *left, const void *right, void *argument)
{
	const struct diff_row *a = left, *b = right;
	size_t counter = *(const size_t *)argument;
	int order = ORDER(rank_of(&b->tests[counter]), rank_of(&a->tests[counter]));

	if (!order && a->function && b->function)
		order = strcmp(a->function, b->function);
	return order ?: ORDER(a->tests, b->tests);
}

void diff_table_sort(struct diff_table *changes, size_t counter)
{
	if (changes->rows.count)
		qsort_r(changes->rows.items, changes->rows.count, sizeof(struct diff_row),
			compare_changes, &counter);
}

bool diff_table_lacks_samples(const struct diff_table *changes)
{
	const struct matching *matching = changes->matching;

	return grouping_needs_samples(&changes->grouping) && !matching_has_samples(matching) &&
	       !vec_any(counter, &matching->counters, counter->split != SPLIT_SAMPLED);
}
