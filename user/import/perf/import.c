// SPDX-License-Identifier: GPL-2.0-or-later
/* The perf.data source: reads the records, puts them in time order, and has them translated. */

#include <inttypes.h>

#include "import/perf/aux_events.h"
#include "import/perf/features.h"
#include "import/perf/order.h"
#include "import/perf/pass.h"
#include "import/perf/survey.h"
#include "import/perf/translator.h"
#include "util/scope.h"

/*
 * Once this much is held back for ordering, a survey is worth its cost. perf ends a "round" each
 * time it has emptied every buffer; where it marks those, they usually release the records first.
 */
#define SURVEY_AT_BYTES (2 << 20)
#define SURVEY_AT_BYTES_WITH_ROUNDS (16 << 20)

/* Past this, the oldest records that are held back go out early. */
#define MAX_HELD_BYTES (256 << 20)

/* Each new call path takes memory. A recursion as deep as a stack dump can hold makes about 120. */
#define MAX_PATHS_PER_BYTE 400

struct import {
	struct perf_file file;
	struct perf_pass pass;
	struct perf_order order;
	struct perf_translator translator;
	struct perf_survey survey;
	struct aux_events aux;
	bool is_surveyed;
	bool has_rounds;

	uint64_t safe_ns; /* no record still unread is earlier */
	uint64_t latest_ns; /* of the records read */
	uint64_t last_round_ns; /* what latest_ns was when the last round ended */
	uint64_t late_records;
	uint64_t bytes_delivered; /* the records sent on so far lie within this many */
};

static void import_fini(struct import *import)
{
	aux_events_fini(&import->aux);
	perf_survey_fini(&import->survey);
	perf_translator_fini(&import->translator);
	perf_order_fini(&import->order);
	perf_pass_fini(&import->pass);
	perf_file_close(&import->file);
}

static int deliver(struct import *import, const struct perf_record *record,
		   const struct perf_fields *fields, struct error *err)
{
	int result;

	if (fields->time_ns != TIME_UNKNOWN) {
		import->late_records += fields->time_ns < import->translator.emitter.now_ns;
		if (aux_events_send_before(&import->aux, fields->time_ns, err))
			return error_result(err);
	}
	result = perf_translate(&import->translator, record, fields, err);
	if (result > 0)
		perf_pass_count_damaged(&import->pass, record);
	if (result < 0)
		return result;
	import->bytes_delivered = MAX(import->bytes_delivered, record->bytes_read);
	return perf_pass_check_expansion(
		&import->pass, record, import->file.catalog->code.stacks.count,
		import->bytes_delivered, MAX_PATHS_PER_BYTE, "distinct call paths", err);
}

static int deliver_held(struct import *import, struct error *err)
{
	for (;;) {
		bool is_full = import->order.bytes > MAX_HELD_BYTES;
		auto_free struct held_record *held =
			perf_order_take(&import->order, is_full ? UINT64_MAX : import->safe_ns);

		if (!held)
			return 0;
		if (deliver(import, &held->record, &held->fields, err))
			return error_result(err);
	}
}

static int take_survey(struct import *import, struct error *err)
{
	import->is_surveyed = true;
	if (perf_survey_take(&import->survey, &import->file, false, err))
		return error_result(err);
	return aux_events_init(&import->aux, &import->translator.emitter, &import->survey.aux, err);
}

static int survey_if_needed(struct import *import, const struct perf_record *record,
			    struct error *err)
{
	bool seekable = import->file.stream->seekable;
	uint64_t due = import->has_rounds ? SURVEY_AT_BYTES_WITH_ROUNDS : SURVEY_AT_BYTES;

	if (import->is_surveyed)
		return 0;
	if (perf_record_is_aux(record->type) && !seekable)
		return fail(
			err, ESPIPE,
			"AUX data that starts after the first sample cannot be read from a pipe; save the input as a file");
	if (perf_record_is_aux(record->type) || (seekable && import->order.bytes > due))
		return take_survey(import, err);
	return 0;
}

/* Whatever follows the end of a round is later than all of the round before it. */
static void end_round(struct import *import)
{
	if (import->file.parts.count)
		return;
	import->has_rounds = true;
	import->safe_ns = import->last_round_ns;
	import->last_round_ns = import->latest_ns;
}

/* Records that perf made up from /proc have no time, and go first. Others keep their place. */
static uint64_t order_key(const struct import *import, const struct perf_fields *fields)
{
	const struct perf_attrs *attrs = &import->file.attrs;

	if (fields->time_ns != TIME_UNKNOWN)
		return fields->time_ns;
	if (attrs->list.count &&
	    perf_attr_has(&attrs->list.items[fields->attr], ATTR_SAMPLE_ID_ALL))
		return 0;
	return import->latest_ns;
}

static bool is_known_type(uint32_t type)
{
	return (type && type <= RECORD_LAST_KERNEL) ||
	       (type >= RECORD_FIRST_USER && type <= RECORD_LAST_USER) ||
	       (type >= RECORD_FIRST_SIMPLEPERF && type <= RECORD_LAST_SIMPLEPERF);
}

static int take_record(struct import *import, const struct perf_record *record,
		       const struct perf_fields *fields, struct error *err)
{
	uint64_t key = order_key(import, fields);

	if (!is_known_type(record->type)) {
		import->file.catalog->census.unknown_records++;
		return 0;
	}
	if (record->type == RECORD_FINISHED_ROUND)
		end_round(import);
	if (record->type >= RECORD_FIRST_USER)
		return perf_description_read(&import->file, record, err);
	if (record->type == RECORD_CALLCHAIN_DEFERRED)
		perf_stacks_keep_deferred(&import->translator.samples.stacks, record->body);
	import->latest_ns = MAX(import->latest_ns, key);
	perf_order_add(&import->order, key, record, fields);
	return 0;
}

static int finish(struct import *import, struct error *err)
{
	import->safe_ns = UINT64_MAX;
	if (deliver_held(import, err))
		return error_result(err);
	perf_pass_report(&import->pass);
	if (aux_events_finish(&import->aux, err))
		return error_result(err);
	if (import->late_records)
		warnings_add(&import->file.catalog->warnings,
			     "records that came too late to be put in time order: %" PRIu64
			     "; each was given the time of the record before it",
			     import->late_records);
	return perf_translator_finish(&import->translator, err);
}

static int read_perf_data(struct source *source, struct error *err)
{
	scoped(import_fini) struct import import = { .translator.emitter = { .file = &import.file,
									     .source = source } };
	struct perf_record record;
	struct perf_fields fields;
	int result;

	if (perf_file_open(&import.file, source->streams, source->catalog, err))
		return error_result(err);
	perf_pass_init(&import.pass, &import.file);
	while ((result = perf_pass_next(&import.pass, &record, &fields, err)) > 0) {
		if (survey_if_needed(&import, &record, err) ||
		    take_record(&import, &record, &fields, err))
			return error_result(err);
		if (import.is_surveyed)
			import.safe_ns = perf_survey_earliest(&import.survey, import.pass.position);
		if (deliver_held(&import, err))
			return error_result(err);
	}
	return result < 0 ? result : finish(&import, err);
}

const struct source_format perf_format = {
	.tells_losses = true,
	.tells_throttling = true,
	.name = "perf.data",
	.detect = perf_file_detect,
	.read = read_perf_data,
};
