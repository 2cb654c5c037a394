/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_COMPARE_SUITE_H
#define ANALYSE_COMPARE_SUITE_H

/*
 * Many benchmarks, each a pair of recordings, judged as one. It keeps only their results, so that
 * one pair at a time is in memory.
 */

#include "analyse/compare/diff_table.h"

struct benchmark_total {
	char *counter;
	enum amount_unit unit;
	bool is_watched; /* it is gated; or there is no gate, and rows are ranked by it */
	bool failed; /* its gate */
	bool unresolved; /* its gate passed, but more runs might fail it */
	struct t_test test;
};

/* It owns all its texts. */
struct benchmark {
	char *name;
	char *paths[SIDE_COUNT];
	char *problem; /* why it has no verdict; or NULL */
	vec_of(struct benchmark_total) totals;
	char *verdict; /* of its gates, those that failed first; or NULL */
	warning_vec cautions;
	char *details; /* its own comparison, in the format of the output; or NULL */
};

/* In the order in which they are shown. */
enum benchmark_outcome {
	OUTCOME_FAILED,
	OUTCOME_NO_VERDICT,
	OUTCOME_CHANGED, /* a watched total did, significantly, but no gate failed */
	OUTCOME_UNTESTED, /* no gate failed, and with one run a side the noise is unknown */
	OUTCOME_UNCHANGED,
	OUTCOME_COUNT
};

struct suite {
	const char *names[SIDE_COUNT];
	bool has_gates;
	vec_of(struct benchmark) benchmarks;
};

typedef vec_of(char *) path_vec;

/* The files below @folder, relative to it and sorted, except hidden ones, *.old and notes. */
int suite_list_files(const char *folder, path_vec *out, struct error *err);
void paths_fini(path_vec *paths);
char *suite_file_path(const char *folder, const char *file); /* to be freed */

/* Add the pair of files that ->names gives. */
void suite_add_pair(struct suite *suite, const char *name);

/*
 * Add each file that is listed below the folders that ->names gives. One that a side lacks has a
 * problem. Fails if a folder cannot be read, or both are empty.
 */
int suite_add_folders(struct suite *suite, struct error *err);
void suite_fini(struct suite *suite);

/* Replace the benchmark's totals by those of @changes. */
void benchmark_set_totals(struct benchmark *benchmark, const struct diff_table *changes);

/* Judge each counter's totals in all the benchmarks as one family, by Holm's method. */
void suite_correct(struct suite *suite);

/* Carry that judgement over to @changes, which is a new reading of the benchmark. */
void benchmark_apply_correction(const struct benchmark *benchmark, struct diff_table *changes);

enum benchmark_outcome benchmark_outcome(const struct benchmark *benchmark);
bool benchmark_is_unresolved(const struct benchmark *benchmark); /* it passed, but might not have */
size_t suite_count(const struct suite *suite, enum benchmark_outcome outcome);

/* By outcome, then by the largest significant change, then by name. */
void suite_sort(struct suite *suite);

#endif
