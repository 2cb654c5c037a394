// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/survey.h"

#include "import/perf/features.h"
#include "import/perf/pass.h"
#include "util/scope.h"

#define MAX_STEPS 32768

static void double_step(struct perf_survey *survey)
{
	uint64_t *earliest = survey->earliest.items;
	size_t count = survey->earliest.count;

	for (size_t i = 0; i < count; i++)
		earliest[i / 2] = i % 2 ? MIN(earliest[i / 2], earliest[i]) : earliest[i];
	survey->earliest.count = (count + 1) / 2;
	survey->step_shift++;
}

static void note_time(struct perf_survey *survey, uint64_t position, uint64_t time_ns)
{
	while (position >> survey->step_shift >= MAX_STEPS)
		double_step(survey);
	while (survey->earliest.count <= position >> survey->step_shift)
		vec_push(&survey->earliest, UINT64_MAX);
	*vec_last(&survey->earliest) = MIN(*vec_last(&survey->earliest), time_ns);
}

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
		note_time(survey, pass.position - 1, fields.time_ns);
		aux_index_add(&survey->aux, file, &record, &fields);
	}
	if (result < 0)
		return result;
	if (only_pass)
		perf_pass_report(&pass);
	for (size_t i = survey->earliest.count; i > 1; i--)
		survey->earliest.items[i - 2] =
			MIN(survey->earliest.items[i - 2], survey->earliest.items[i - 1]);
	return aux_index_complete(&survey->aux, file, err);
}

uint64_t perf_survey_earliest(const struct perf_survey *survey, uint64_t position)
{
	uint64_t step = position >> survey->step_shift;

	return step < survey->earliest.count ? survey->earliest.items[step] : UINT64_MAX;
}

void perf_survey_fini(struct perf_survey *survey)
{
	vec_fini(&survey->earliest);
	aux_index_fini(&survey->aux);
}
