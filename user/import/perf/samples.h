/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_SAMPLES_H
#define IMPORT_PERF_SAMPLES_H

/* Sample records: their values, domains and tracepoint payloads. */

#include "import/perf/translator.h"

int perf_translate_sample(struct perf_translator *translator, const struct perf_record *record,
			  const struct perf_fields *fields, struct error *err);

/*
 * Add a counter for each event that takes samples, in the file's order; later calls do nothing.
 * It waits for the first sample because a pipe names its events some time after it lists them.
 */
int perf_declare_counters(struct perf_translator *translator, struct error *err);

#endif
