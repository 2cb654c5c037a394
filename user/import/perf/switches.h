/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_SWITCHES_H
#define IMPORT_PERF_SWITCHES_H

/* Context switches and wake-ups: from switch records, or from the scheduler's tracepoints. */

#include "import/perf/emitter.h"
#include "import/perf/fields.h"

int perf_translate_switch(struct perf_emitter *emitter, const struct perf_record *record,
			  const struct perf_fields *fields, struct error *err);

/* For these two, @event has the time, CPU and thread of the sample that holds @payload. */
int perf_translate_sched_switch(struct perf_emitter *emitter, const struct tracepoint *tracepoint,
				struct event event, struct bytes payload, struct error *err);
int perf_translate_wakeup(struct perf_emitter *emitter, const struct tracepoint *tracepoint,
			  struct event event, struct bytes payload, struct error *err);

#endif
