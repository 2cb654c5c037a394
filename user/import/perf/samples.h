/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_SAMPLES_H
#define IMPORT_PERF_SAMPLES_H

/* Sample records: their values, domains and tracepoint payloads. */

#include "import/perf/emitter.h"
#include "import/perf/stacks.h"

/* A zeroed one is ready. */
struct perf_samples {
	struct perf_stacks stacks;
	struct map cgroup_paths; /* from a cgroup's id to a string */

	/* Private. */
	id_vec domains; /* by CPU: the last one sent */
	struct map count_slots; /* from a counter's id to an index in last_counts, plus one */
	u64_vec last_counts;
	vec_of(struct sample_value) values;
	bool has_waking; /* a sched_waking tracepoint has been seen */
};

void perf_samples_fini(struct perf_samples *samples);

int perf_translate_sample(struct perf_samples *samples, struct perf_emitter *emitter,
			  const struct perf_record *record, const struct perf_fields *fields,
			  struct error *err);

/*
 * Add a counter for each event that takes samples, in the file's order; later calls do nothing.
 * It waits for the first sample because a pipe names its events some time after it lists them.
 */
int perf_declare_counters(struct perf_file *file, struct error *err);

#endif
