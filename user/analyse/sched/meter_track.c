// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/sched/meter_track.h"

#include <math.h>

#define MOST_STEPS 1024

static struct meter_step join_steps(struct meter_step a, struct meter_step b)
{
	uint64_t measured_ns = a.measured_ns + b.measured_ns;
	double sum = a.per_second * (double)a.measured_ns + b.per_second * (double)b.measured_ns;

	return (struct meter_step){ a.from_ns, b.to_ns, measured_ns, sum / (double)measured_ns };
}

/* Join neighbours up to a common length, so that early steps are no coarser than late ones. */
static void coarsen(meter_track *track)
{
	uint64_t longest_ns = (vec_last(track)->to_ns - track->items->from_ns) / (MOST_STEPS / 4);
	size_t kept = 1;

	for (size_t i = 1; i < track->count; i++) {
		struct meter_step *last = &track->items[kept - 1];

		if (track->items[i].to_ns - last->from_ns <= longest_ns)
			*last = join_steps(*last, track->items[i]);
		else
			track->items[kept++] = track->items[i];
	}
	track->count = kept;
}

void meter_track_add(meter_track *track, uint64_t from_ns, uint64_t to_ns, double per_second)
{
	if (track->count)
		from_ns = MAX(from_ns, vec_last(track)->to_ns);
	if (to_ns <= from_ns || !isfinite(per_second))
		return;
	if (track->count >= MOST_STEPS)
		coarsen(track);
	vec_push(track, (struct meter_step){ from_ns, to_ns, to_ns - from_ns, per_second });
}
