/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_SWITCHES_H
#define IMPORT_PERF_SWITCHES_H

/* Context switches and wake-ups: from switch records, or from the scheduler's tracepoints. */

#include "import/perf/translator.h"

int perf_translate_switch(struct perf_translator *translator, const struct perf_record *record,
			  const struct perf_fields *fields, struct error *err);

/* Does nothing for any other tracepoint. */
int perf_translate_scheduler_tracepoint(struct perf_translator *translator,
					const struct tracepoint *tracepoint,
					const struct perf_fields *fields, struct bytes payload,
					struct error *err);

#endif
