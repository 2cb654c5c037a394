/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HISTORY_RESULT_H
#define HISTORY_RESULT_H

/*
 * A history keeps a result for each benchmark at each commit: the totals of a recording, and its
 * largest functions. summarise.h makes one, result_file.h encodes it, and folder.h stores it.
 * trends.h lines results up by commit and asks steps.h what changed; output.h and page.h show that.
 */

#include "util/strings.h"

#define RESULT_MAX_COUNTERS 48
#define RESULT_MAX_NOTES 4
#define RESULT_MAX_NAME 200 /* bytes of a label, or of a benchmark's name */

/* What can change a count, though no commit did. */
enum setting {
	SETTING_CPU,
	SETTING_KERNEL,
	SETTING_METHOD,
	SETTING_COUNT
};

/* Amounts are means over the runs, and are for one operation if the result is. */
struct result_counter {
	const char *name;
	double mean;
	double error; /* the standard error of the mean; 0 with one run */
	double resolution; /* the least by which a run's total can change */
	double sample; /* what one sample adds to a function; 0 where functions are counted */
	double rest; /* no function that is left out has more */
	bool nanoseconds;
	bool is_exact; /* a rerun should give the same */
	bool is_estimated; /* the total was scaled, or summed from samples */
};

struct result_share {
	const char *function;
	uint32_t counter;
	double value;
};

/* Its texts are interned in one table for all results, so equal texts are equal pointers. */
struct result {
	const char *benchmark;
	const char *label;
	uint64_t added_ns; /* since 1970, like the next */
	uint64_t date_ns; /* of the commit; 0 if it was not given */
	uint64_t runs;
	bool per_operation;
	const char *settings[SETTING_COUNT]; /* NULL if unknown */
	text_vec notes; /* the recording's warnings */
	vec_of(struct result_counter) counters;
	vec_of(struct result_share) shares; /* a function's are together; the largest come first */
};

static inline void result_fini(struct result *result)
{
	vec_fini(&result->notes);
	vec_fini(&result->counters);
	vec_fini(&result->shares);
}

/* The copy of @text in @texts; NULL for NULL. */
static inline const char *result_text(struct strings *texts, const char *text)
{
	return text ? strings_text(texts, strings_intern(texts, text)) : NULL;
}

#endif
