// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/trail.h"

#include "unwind/unwinder.h"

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

void trail_check(struct trail *trail, uint64_t epoch, const struct cursor *cursor)
{
	const struct stack_piece *pieces = cursor->raw->pieces;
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
	for (size_t i = cursor->raw->piece_count; i--;) {
		if (pieces[i].size < 8)
			continue;
		while (point != end && leads_on(point, pieces[i], cursor->address_mask))
			point++;
	}
	trail->points.count = point - trail->points.items;
}

void trail_extend(struct trail *trail, const struct step *steps, size_t count)
{
	size_t limit = MIN(trail->points.count + count, MAX_TRAIL_DEPTH);
	struct waypoint *first = vec_reserve(&trail->points, limit);
	struct waypoint *point = first + trail->points.count;
	const struct step *step = steps + count;

	if (count && point == first && step[-1].rule.kind == RULE_OUTERMOST) {
		step--;
		*point++ = (struct waypoint){ .sp = step->sp, .pc = step->pc };
	}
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
	}
	trail->points.count = point - first;
}
