// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/trail.h"

#include "unwind/unwinder.h"

#define NO_LINK UINT64_MAX

/* Where the frame record of @point is, if it has one. */
static uint64_t record_of(const struct waypoint *point)
{
	return point[-1].sp + (uint64_t)point->return_offset - 8;
}

/* The link that leads to @caller and to a record @step bytes on, if there can be one. */
static uint64_t link_of(uint64_t caller, uint64_t step)
{
	return caller & ~LINK_CALLER_MASK || step & ~LINK_STEP_MASK ?
		       NO_LINK :
		       caller | step << LINK_STEP_SHIFT;
}

/* Whether the step from @point still leads to its caller. Its words must all be in @piece. */
static in_line bool leads_on(const struct waypoint *point, struct stack_piece piece,
			     uint64_t address_mask)
{
	const struct waypoint *caller = point - 1;
	uint64_t cfa = caller->sp - piece.address, last_word = piece.size - 8;
	uint64_t at = cfa + (uint64_t)point->return_offset;

	if (at > last_word || (word_load(piece.data + at) & address_mask) != caller->pc)
		return false;
	if (point->fp_offset == IN_REGISTER)
		return true;
	at = cfa + (uint64_t)point->fp_offset;
	return at <= last_word && word_load(piece.data + at) == caller->fp;
}

/* The first waypoint from @point on whose step is not that of a link. The chain is read outside in. */
static const struct waypoint *follow_links(const struct waypoint *point, const struct waypoint *end,
					   const struct frame_chain *chain)
{
	const uint64_t *link = chain->links + chain->count - 1;
	uint64_t at = chain->last;

	while (link != chain->links && at > record_of(point))
		at -= link_step(*--link);
	if (at != record_of(point))
		return point;
	/* From here on, equal steps put each link at its waypoint's record. */
	end = point + MIN(end - point, link - chain->links + 1);
	while (point != end && point->link == (*link & ~LINK_DOUBTED)) {
		point++;
		link--;
	}
	return point;
}

void trail_check(struct trail *trail, uint64_t epoch, const struct cursor *cursor)
{
	const struct raw_stack *raw = cursor->raw;
	const struct waypoint *point, *end;

	if (trail->epoch != epoch) {
		trail->epoch = epoch;
		trail->points.count = 0;
	}
	if (!trail->points.count)
		return;
	point = trail->points.items + 1;
	end = trail->points.items + trail->points.count;
	/* Pieces usually ascend. Any other order only makes the trail shorter. */
	for (size_t i = raw->piece_count; i--;) {
		if (raw->pieces[i].size < 8)
			continue;
		while (point != end && leads_on(point, raw->pieces[i], cursor->address_mask))
			point++;
	}
	if (raw->chain.count && point != end)
		point = follow_links(point, end, &raw->chain);
	trail->points.count = point - trail->points.items;
}

void trail_extend(struct trail *trail, const struct step *steps, size_t count)
{
	size_t limit = MIN(trail->points.count + count, MAX_TRAIL_DEPTH);
	struct waypoint *first = vec_reserve(&trail->points, limit);
	struct waypoint *point = first + trail->points.count;
	const struct step *step = steps + count;
	uint64_t record, callers_record;

	if (count && point == first && step[-1].rule.kind == RULE_OUTERMOST) {
		step--;
		*point++ = (struct waypoint){ .sp = step->sp, .pc = step->pc, .fp = step->fp };
	}
	callers_record = point - first > 1 ? record_of(point - 1) : 0;
	for (; point != first && point != first + limit; point++) {
		const struct plain_rule *rule = &(--step)->rule;
		bool callers_need_fp = point[-1].needs_fp;

		if (rule->kind != RULE_SP && rule->kind != RULE_FP)
			break;
		*point = (struct waypoint){
			.sp = step->sp,
			.pc = step->pc,
			.fp = step->fp,
			.return_offset = rule->return_offset,
			.fp_offset = callers_need_fp ? rule->fp_offset : IN_REGISTER,
			.needs_fp = rule->kind == RULE_FP ||
				    (callers_need_fp && rule->fp_offset == IN_REGISTER),
		};
		record = record_of(point);
		point->link = rule_has_frame_record(rule) && point[-1].fp == callers_record ?
				      link_of(point[-1].pc,
					      callers_record ? callers_record - record : 0) :
				      NO_LINK;
		callers_record = record;
	}
	trail->points.count = point - first;
}
