/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_TRANSLATOR_H
#define IMPORT_PERF_TRANSLATOR_H

/* Turns perf's records, given in time order, into events. */

#include "import/perf/samples.h"

/* Set up ->emitter, and zero the rest. */
struct perf_translator {
	struct perf_emitter emitter;
	struct perf_samples samples;
	uint64_t lost_in_stream; /* records, by the kernel's LOST records */
	uint64_t lost_in_summary; /* by the totals that perf writes as it ends */
};

void perf_translator_fini(struct perf_translator *translator);

/* Returns 0, 1 for a record that is too short to mean anything, or the sink's failure. */
int perf_translate(struct perf_translator *translator, const struct perf_record *record,
		   const struct perf_fields *fields, struct error *err);

/* Call it after the last record. */
int perf_translator_finish(struct perf_translator *translator, struct error *err);

#endif
