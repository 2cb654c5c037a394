/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_SURVEY_H
#define IMPORT_PERF_SURVEY_H

/*
 * A pass through the whole of a seekable file, ahead of the one that sends events. It finds the AUX
 * data, and tells exactly when a record that is held back for ordering may go out.
 */

#include "import/perf/aux_index.h"

struct perf_survey {
	struct aux_index aux;

	/* Private. For each step of 2^step_shift records, the earliest time from there on. */
	u64_vec earliest;
	unsigned int step_shift; /* grows with the file, to bound the memory */
};

/*
 * Fill in the zeroed @survey, which needs perf_survey_fini() even on failure. If it is the
 * file's @only_pass, it also takes in the descriptive records and reports damage.
 */
int perf_survey_take(struct perf_survey *survey, struct perf_file *file, bool only_pass,
		     struct error *err);
void perf_survey_fini(struct perf_survey *survey);

/* No record at or after @position in a pass is earlier than this. */
uint64_t perf_survey_earliest(const struct perf_survey *survey, uint64_t position);

#endif
