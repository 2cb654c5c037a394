/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_SURVEY_H
#define IMPORT_PERF_SURVEY_H

/* What only a pass through the whole of a seekable file can tell. */

#include "import/perf/aux_index.h"
#include "import/perf/order.h"

struct perf_survey {
	struct perf_horizon horizon;
	struct aux_index aux;
};

/*
 * Fill in the zeroed @survey, which needs finishing off even on failure. If it is the file's
 * @only_pass, it also takes in the descriptive records and reports damage.
 */
int perf_survey_take(struct perf_survey *survey, struct perf_file *file, bool only_pass,
		     struct error *err);
void perf_survey_fini(struct perf_survey *survey);

#endif
