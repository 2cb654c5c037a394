/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_TRACE_RATES_H
#define OUTPUT_TRACE_RATES_H

/* A track for each counter on each CPU, with its rate over steps of at least a millisecond. */

#include "model/catalog.h"
#include "output/trace_events.h"

struct trace_rate {
	int32_t cpu;
	uint32_t counter;
	uint64_t from_ns;
	uint64_t sum; /* since then */
	double shown;
};

/* Zero it, and set the first two. Times are the document's. */
struct trace_rates {
	struct trace_events *events;
	const struct catalog *catalog;

	/* Private. */
	bool named;
	uint64_t run_start_ns;
	vec_of(struct trace_rate) all;
	struct map places; /* by CPU and counter; plus one */
};

/* @count is what the counter gained up to @time_ns, since the last call for it. */
void trace_rates_add(struct trace_rates *rates, int32_t cpu, uint32_t counter, uint64_t time_ns,
		     uint64_t count);
void trace_rates_end_run(struct trace_rates *rates, uint64_t end_ns, uint64_t next_start_ns);
void trace_rates_fini(struct trace_rates *rates);

#endif
