/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_SCHED_METER_TRACK_H
#define ANALYSE_SCHED_METER_TRACK_H

/* A meter's rate over time, in a bounded number of steps. */

#include "util/vec.h"

struct meter_step {
	uint64_t from_ns;
	uint64_t to_ns;
	uint64_t measured_ns; /* less than its length, if it has taken in a pause */
	double per_second;
};

typedef vec_of(struct meter_step) meter_track;

/* Steps come in order. One without a length or a rate is left out, and so is a gap. */
void meter_track_add(meter_track *track, uint64_t from_ns, uint64_t to_ns, double per_second);

#endif
