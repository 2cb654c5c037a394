// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/survey.h"

#include "import/perf/features.h"
#include "import/perf/pass.h"
#include "util/scope.h"

int perf_survey_take(struct perf_survey *survey, struct perf_file *file, bool only_pass,
		     struct error *err)
{
	scoped(perf_pass_fini) struct perf_pass pass;
	struct perf_record record;
	struct perf_fields fields;
	int result;

	perf_pass_init(&pass, file);
	while ((result = perf_pass_next(&pass, &record, &fields, err)) > 0) {
		if (only_pass && perf_description_read(file, &record, err))
			return error_result(err);
		perf_horizon_add(&survey->horizon, pass.position - 1, fields.time_ns);
		aux_index_add(&survey->aux, file, &record, &fields);
	}
	if (result < 0)
		return result;
	if (only_pass)
		perf_pass_report(&pass);
	perf_horizon_complete(&survey->horizon);
	return aux_index_complete(&survey->aux, file, err);
}

void perf_survey_fini(struct perf_survey *survey)
{
	vec_fini(&survey->horizon.earliest);
	aux_index_fini(&survey->aux);
}
