// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/suite.h"

#include <fts.h>
#include <math.h>

#include "import/input.h"
#include "util/alloc.h"
#include "util/scope.h"
#include "util/sorted.h"

static size_t length_without(const char *name, const char *suffix)
{
	const char *dot = strrchr(name, '.');

	return dot && dot > name && !strcmp(dot, suffix) ? (size_t)(dot - name) : strlen(name);
}

static struct benchmark *add_benchmark(struct suite *suite, const char *file)
{
	struct benchmark *benchmark = vec_add(&suite->benchmarks);

	benchmark->name = alloc_printf("%.*s", (int)length_without(file, ".data"), file);
	return benchmark;
}

void suite_add_pair(struct suite *suite, const char *name)
{
	struct benchmark *benchmark = add_benchmark(suite, name);

	for (int side = 0; side < SIDE_COUNT; side++)
		benchmark->paths[side] = alloc_string(suite->names[side]);
}

char *suite_file_path(const char *folder, const char *file)
{
	return alloc_printf("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", file);
}

static void add_file(struct suite *suite, const char *file, bool in_base, bool in_new)
{
	struct benchmark *benchmark = add_benchmark(suite, file);
	enum side lacking = in_base ? SIDE_NEW : SIDE_BASE;

	for (int side = 0; side < SIDE_COUNT; side++)
		benchmark->paths[side] = suite_file_path(suite->names[side], file);
	if (!in_base || !in_new)
		benchmark->problem =
			alloc_printf("%s is missing; record it, or remove %s",
				     benchmark->paths[lacking], benchmark->paths[!lacking]);
}

void paths_fini(path_vec *paths)
{
	vec_for_each(path, paths)
		free(*path);
	vec_fini(paths);
}

/* record leaves the recording that it replaced as NAME.old. */
static bool is_no_benchmark(const char *name)
{
	return *name == '.' || length_without(name, ".old") < strlen(name) ||
	       length_without(name, ".md") < strlen(name) || !strcmp(name, "README") ||
	       !strcmp(name, "README.txt");
}

/* A broken link is listed, so that it is reported. */
int suite_list_files(const char *folder, path_vec *out, struct error *err)
{
	FTS *tree = fts_open((char *[]){ (char *)folder, NULL }, FTS_LOGICAL, NULL);
	int status = 0;

	if (!tree)
		return fail(err, errno, "cannot read %s: %m", folder);
	for (FTSENT *entry; !status && (entry = fts_read(tree));) {
		const char *below = entry->fts_path + strlen(folder);
		bool is_left_out = entry->fts_level && is_no_benchmark(entry->fts_name);

		if (is_left_out || entry->fts_info == FTS_DP || entry->fts_info == FTS_DC) {
			fts_set(tree, entry, FTS_SKIP);
		} else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
			status = fail(err, entry->fts_errno,
				      "cannot read %s: %s; check its permissions", entry->fts_path,
				      strerror(entry->fts_errno));
		} else if (entry->fts_info != FTS_D || input_is_one_folder(entry->fts_path)) {
			vec_push(out, alloc_string(below + strspn(below, "/")));
			fts_set(tree, entry, FTS_SKIP);
		}
	}
	fts_close(tree);
	vec_sort(out, compare_texts);
	return status;
}

int suite_add_folders(struct suite *suite, struct error *err)
{
	scoped(paths_fini) path_vec base = { 0 }, new = { 0 };

	if (suite_list_files(suite->names[SIDE_BASE], &base, err) < 0 ||
	    suite_list_files(suite->names[SIDE_NEW], &new, err) < 0)
		return error_result(err);
	for (size_t b = 0, n = 0; b < base.count || n < new.count;) {
		int order = b == base.count ? 1 :
			    n == new.count  ? -1 :
					      strcmp(base.items[b], new.items[n]);

		add_file(suite, order <= 0 ? base.items[b] : new.items[n], order <= 0, order >= 0);
		b += order <= 0;
		n += order >= 0;
	}
	if (!suite->benchmarks.count)
		return fail(
			err, ENOENT,
			"%s and %s have no recordings; record each benchmark into both, under one name",
			suite->names[SIDE_BASE], suite->names[SIDE_NEW]);
	return 0;
}

static void drop_totals(struct benchmark *benchmark)
{
	vec_for_each(total, &benchmark->totals)
		free(total->counter);
	vec_fini(&benchmark->totals);
}

void suite_fini(struct suite *suite)
{
	vec_for_each(benchmark, &suite->benchmarks) {
		free(benchmark->name);
		free(benchmark->paths[SIDE_BASE]);
		free(benchmark->paths[SIDE_NEW]);
		free(benchmark->problem);
		free(benchmark->verdict);
		free(benchmark->details);
		drop_totals(benchmark);
		warnings_fini(&benchmark->cautions);
	}
	vec_fini(&suite->benchmarks);
}

void benchmark_set_totals(struct benchmark *benchmark, const struct diff_table *changes)
{
	drop_totals(benchmark);
	for (size_t i = 0; i < changes->totals.count; i++) {
		const struct matched_counter *counter = &changes->matching->counters.items[i];

		vec_push(&benchmark->totals,
			 (struct benchmark_total){ alloc_string(counter->name),
						   matched_counter_unit(counter),
						   .test = changes->totals.items[i] });
	}
}

static int compare_counters(const void *left, const void *right)
{
	return strcmp((*(struct benchmark_total *const *)left)->counter,
		      (*(struct benchmark_total *const *)right)->counter);
}

void suite_correct(struct suite *suite)
{
	auto_vec vec_of(struct benchmark_total *) all = { 0 };

	vec_for_each(benchmark, &suite->benchmarks) {
		vec_for_each(total, &benchmark->totals)
			vec_push(&all, total);
	}
	vec_sort(&all, compare_counters);
	for (size_t first = 0, end = 0; first < all.count; first = end) {
		auto_vec vec_of(struct t_test) family = { 0 };

		for (; end < all.count && !compare_counters(&all.items[first], &all.items[end]);
		     end++)
			vec_push(&family, all.items[end]->test);
		t_tests_correct(family.items, family.count);
		for (size_t i = 0; i < family.count; i++)
			all.items[first + i]->test = family.items[i];
	}
}

void benchmark_apply_correction(const struct benchmark *benchmark, struct diff_table *changes)
{
	for (size_t i = 0; i < MIN(benchmark->totals.count, changes->totals.count); i++) {
		if (t_test_is_lost_among_many(&benchmark->totals.items[i].test))
			changes->totals.items[i].significant = false;
	}
}

enum benchmark_outcome benchmark_outcome(const struct benchmark *benchmark)
{
	if (benchmark->problem)
		return OUTCOME_NO_VERDICT;
	if (vec_any(total, &benchmark->totals, total->failed))
		return OUTCOME_FAILED;
	if (vec_any(total, &benchmark->totals, total->is_watched && total->test.significant))
		return OUTCOME_CHANGED;
	if (vec_any(total, &benchmark->totals, total->is_watched && isnan(total->test.p_value)))
		return OUTCOME_UNTESTED;
	return OUTCOME_UNCHANGED;
}

bool benchmark_is_unresolved(const struct benchmark *benchmark)
{
	return benchmark_outcome(benchmark) > OUTCOME_NO_VERDICT &&
	       vec_any(total, &benchmark->totals, total->unresolved);
}

size_t suite_count(const struct suite *suite, enum benchmark_outcome outcome)
{
	size_t count = 0;

	vec_for_each(benchmark, &suite->benchmarks)
		count += benchmark_outcome(benchmark) == outcome;
	return count;
}

static double largest_change(const struct benchmark *benchmark)
{
	double largest = 0;

	vec_for_each(total, &benchmark->totals) {
		if (total->is_watched && (total->test.significant || isnan(total->test.p_value)))
			largest = fmax(largest,
				       fabs(t_test_percent(&total->test, total->test.change)));
	}
	return largest;
}

static int compare_benchmarks(const void *left, const void *right)
{
	const struct benchmark *a = left, *b = right;

	return ORDER(benchmark_outcome(a), benchmark_outcome(b))   ?:
		       ORDER(largest_change(b), largest_change(a)) ?:
								     strcmp(a->name, b->name);
}

void suite_sort(struct suite *suite)
{
	vec_sort(&suite->benchmarks, compare_benchmarks);
}
