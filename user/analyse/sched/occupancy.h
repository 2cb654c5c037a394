/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_SCHED_OCCUPANCY_H
#define ANALYSE_SCHED_OCCUPANCY_H

/* Who held each CPU over time, in a bounded number of bins. Runs follow one another, cut to --time. */

#include "analyse/sched/meter_track.h"
#include "analyse/sched/timeline.h"

struct occupancy_bin {
	uint32_t thread; /* the one with most of the bin, if any had more than half */
	uint32_t domain;
	uint64_t lead; /* its margin in the vote */
	uint64_t busy; /* nanoseconds, or samples */
};

typedef vec_of(struct occupancy_bin) occupancy_lane;

struct occupancy_chart {
	uint64_t bin_ns;
	size_t bin_count; /* of the longest lane */
	vec_of(occupancy_lane) lanes; /* by CPU */
};

struct occupancy {
	struct sink sink; /* takes tagged events */
	struct occupancy_chart switched; /* from context switches */
	struct occupancy_chart sampled; /* for an input that has none */
	meter_track meters[MAX_METERS]; /* on the same axis of time */
	u64_vec run_ends; /* likewise */

	/* Private. */
	const struct catalog *catalog;
	struct timeline *timeline;
	const struct filter *filter;
};

/* @catalog and @filter must outlive it, and it must not move. */
void occupancy_init(struct occupancy *occupancy, const struct catalog *catalog,
		    const struct filter *filter);
void occupancy_fini(struct occupancy *occupancy);

/* After the last event: the better chart, with at most @most_bins in all. NULL if both are empty. */
const struct occupancy_chart *occupancy_finish(struct occupancy *occupancy, size_t most_bins);

#endif
