/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_TRAIL_H
#define UNWIND_TRAIL_H

/*
 * A trail holds the outer frames of a thread's last complete stack, each as a waypoint. The next
 * sample usually has most of them still, and checking the few words that led to them is several
 * times cheaper than finding their rules again. A walk that reaches a waypoint has the result that
 * it would have had by going on: every word that it would have read is compared.
 */

#include "unwind/cursor.h"
#include "util/vec.h"

/* Where a walk entered a frame, and how it left. */
struct step {
	uint64_t sp;
	uint64_t pc;
	uint64_t fp;
	struct plain_rule rule; /* of kind RULE_NONE if the frame cannot be a waypoint */
};

struct waypoint {
	uint64_t sp;
	uint64_t pc;
	uint64_t fp;
	uint64_t link; /* of a chain, that takes the same step to its caller's record */
	int32_t return_offset; /* from the sp of the waypoint before it, which is its caller's */
	int32_t fp_offset; /* IN_REGISTER if no caller depends on a value that it saved */
	bool needs_fp; /* the way on from here depends on the frame pointer */
};

/* A zeroed one is empty. */
struct trail {
	uint64_t epoch; /* stands for the mappings and the rules that it was made with */
	vec_of(struct waypoint) points; /* the outermost first */
};

/* Drop the waypoints that do not hold in the stack of @cursor: all, if @epoch is a new one. */
void trail_check(struct trail *trail, uint64_t epoch, const struct cursor *cursor);

/* A walk below this stack pointer cannot meet @trail yet. */
static inline uint64_t trail_lowest_sp(const struct trail *trail)
{
	return trail->points.count ? vec_last(&trail->points)->sp : UINT64_MAX;
}

/*
 * Whether a walk that has returned to @pc is at the last waypoint. Those that it has passed are
 * dropped.
 */
static inline bool trail_meets(struct trail *trail, uint64_t sp, uint64_t pc, uint64_t fp)
{
	for (; trail->points.count && trail_lowest_sp(trail) <= sp; trail->points.count--) {
		const struct waypoint *point = vec_last(&trail->points);

		if (point->sp == sp && point->pc == pc && (point->fp == fp || !point->needs_fp))
			return true;
	}
	return false;
}

/*
 * Add the @count @steps, innermost first, of a walk that ended at the last waypoint, or at the
 * outermost frame if there is none.
 */
void trail_extend(struct trail *trail, const struct step *steps, size_t count);

#endif
