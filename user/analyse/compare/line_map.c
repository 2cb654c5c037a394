// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/line_map.h"

#include <math.h>

#include "analyse/compare/outline.h"
#include "util/alloc.h"
#include "util/scope.h"
#include "util/sorted.h"

/* A line may shift this much more, or less, than the first line of its function. */
#define REACH 255
#define SHIFT_COUNT (2 * REACH + 2)
#define NO_SHIFT (SHIFT_COUNT - 1) /* the index of a shift of 0, wherever the function starts */

/*
 * What a shift must gain in outline_likeness(). One within a function takes more than a single short
 * line can give, as other compiler flags move those about.
 */
#define COST_WITH_FIRST_LINE 0.5
#define COST_AT_START 2.5
#define COST_WITHIN 4.6

/* The lines that one source function has on each side, in order. */
struct line_alignment {
	const struct outline_line *lines[SIDE_COUNT];
	size_t counts[SIDE_COUNT];
	struct map new_lines; /* by number: an index, plus one */
};

static int64_t shifted(const struct line_alignment *alignment, size_t at, size_t shift)
{
	int64_t line = alignment->lines[SIDE_BASE][at].line;

	if (shift == NO_SHIFT)
		return line;
	return line + alignment->lines[SIDE_NEW]->line - alignment->lines[SIDE_BASE]->line +
	       (int64_t)shift - REACH;
}

static double likeness_at(const struct line_alignment *alignment, size_t at, int64_t line)
{
	uint32_t id = map_get(&alignment->new_lines, line);

	return id ? outline_likeness(&alignment->lines[SIDE_BASE][at],
				     &alignment->lines[SIDE_NEW][id - 1]) :
		    0;
}

/* For one of the base's lines, how each shift is best reached. */
struct shift_choice {
	uint16_t best_before;
	bool changes[SHIFT_COUNT]; /* from that one, instead of staying the same */
};

/* Viterbi's algorithm: the new number of each of the base's lines. To be freed. */
static int64_t *choose_lines(const struct line_alignment *alignment)
{
	size_t count = alignment->counts[SIDE_BASE], best = NO_SHIFT;
	auto_free struct shift_choice *choices = alloc_zeroed(count, sizeof(*choices));
	int64_t *lines = alloc_zeroed(count, sizeof(*lines));
	double scores[SHIFT_COUNT];

	for (size_t shift = 0; shift < SHIFT_COUNT; shift++)
		scores[shift] = -COST_AT_START;
	scores[REACH] = -COST_WITH_FIRST_LINE;
	scores[NO_SHIFT] = 0;
	for (size_t at = 0; at < count; at++) {
		double after_change = scores[best] - COST_WITHIN;

		choices[at].best_before = best;
		for (size_t shift = 0; shift < SHIFT_COUNT; shift++) {
			choices[at].changes[shift] = after_change > scores[shift];
			scores[shift] = fmax(scores[shift], after_change) +
					likeness_at(alignment, at, shifted(alignment, at, shift));
		}
		for (size_t shift = 0; shift < SHIFT_COUNT; shift++)
			best = scores[shift] > scores[best] ? shift : best;
	}
	for (size_t at = count; at--;) {
		lines[at] = shifted(alignment, at, best);
		best = choices[at].changes[best] ? choices[at].best_before : best;
	}
	return lines;
}

static uint64_t line_key(uint32_t function, uint32_t file, uint32_t line)
{
	return hash_mix(hash_mix(0, function), pair_key(file, line));
}

/* Function 0 serves the rows of inlined functions, which do not say where they were inlined. */
static void set_line(struct line_map *map, uint32_t function, const struct outline_line *from,
		     uint32_t to)
{
	uint32_t anywhere = map_get(&map->lines, line_key(0, from->file, from->line));

	map_set(&map->lines, line_key(function, from->file, from->line), to);
	if (!anywhere || anywhere & LINE_GONE)
		map_set(&map->lines, line_key(0, from->file, from->line), to);
}

/* A deleted line lands on one of its neighbours, so the likest claim to a line wins. */
static void align_lines(struct line_map *map, uint32_t function, struct line_alignment *alignment)
{
	scoped(map_fini) struct map owners = { 0 }; /* by new line: an index, plus one */
	auto_free int64_t *lines = NULL;

	for (size_t i = 0; i < alignment->counts[SIDE_NEW]; i++)
		map_set(&alignment->new_lines, alignment->lines[SIDE_NEW][i].line, i + 1);
	lines = choose_lines(alignment);
	for (size_t at = 0; at < alignment->counts[SIDE_BASE]; at++) {
		uint32_t owner = map_get(&owners, lines[at]);

		if (!owner || likeness_at(alignment, at, lines[at]) >
				      likeness_at(alignment, owner - 1, lines[at]))
			map_set(&owners, lines[at], at + 1);
	}
	for (size_t at = 0; at < alignment->counts[SIDE_BASE]; at++) {
		const struct outline_line *line = &alignment->lines[SIDE_BASE][at];
		bool stays = lines[at] > 0 && map_get(&owners, lines[at]) == at + 1;

		set_line(map, function, line, stays ? (uint32_t)lines[at] : line->line | LINE_GONE);
	}
	map_fini(&alignment->new_lines);
}

/* Both outlines are sorted. With no @function, it takes only scopes that a side has outlined. */
static void align_scopes(struct line_map *map, uint32_t function,
			 const struct outline outlines[SIDE_COUNT])
{
	const struct outline_line *base = outlines[SIDE_BASE].lines.items;
	const struct outline_line *new = outlines[SIDE_NEW].lines.items;
	size_t base_count = outlines[SIDE_BASE].lines.count;
	size_t new_count = outlines[SIDE_NEW].lines.count;

	for (size_t i = 0, j = 0; i < base_count && j < new_count;) {
		struct line_alignment alignment = { .lines = { &base[i], &new[j] } };
		uint64_t scope = MIN(base[i].scope, new[j].scope);
		bool is_wanted = function;

		for (; i < base_count && base[i].scope == scope; alignment.counts[SIDE_BASE]++)
			is_wanted |= base[i++].is_outlined;
		for (; j < new_count && new[j].scope == scope; alignment.counts[SIDE_NEW]++)
			is_wanted |= new[j++].is_outlined;
		if (is_wanted && alignment.counts[SIDE_BASE] && alignment.counts[SIDE_NEW])
			align_lines(map, function, &alignment);
	}
}

struct function_frame {
	uint64_t order; /* the function and then the side; first, for compare_starts() */
	uint32_t function, frame;
	enum side side;
};

typedef vec_of(struct function_frame) function_frame_vec;

static void list_frames(const struct matching *matching, enum side side, uint32_t only,
			function_frame_vec *out)
{
	const struct profile *profile = matching->profiles[side];
	const struct code *code = &profile->catalog->code;
	auto_free bool *used = profile_look_up_functions(profile);
	auto_free bool *listed = alloc_zeroed(code->frames.count, sizeof(*listed));

	for (uint32_t stack = 1; profile->functions->symbolizer && stack < code->stacks.count;
	     stack++) {
		uint32_t frame = code_leaf(code, stack), function;

		if (!used[stack] || listed[frame])
			continue;
		listed[frame] = true;
		function = matching->function_ids[side]
				   .items[functions_of_frame(profile->functions, frame)];
		if (!only || function == only)
			vec_push(out, (struct function_frame){ pair_key(function, side), function,
							       frame, side });
	}
}

static bool is_same_build(const struct matching *matching, const struct function_frame *base,
			  const struct function_frame *new)
{
	char ids[SIDE_COUNT][BUILD_ID_TEXT_SIZE];

	for (int side = 0; side < SIDE_COUNT; side++) {
		const struct code *code = &matching->profiles[side]->catalog->code;
		uint32_t binary =
			code->frames.items[(side == SIDE_BASE ? base : new)->frame].binary;

		build_id_text(&code->binaries.items[binary].build_id, ids[side]);
	}
	return *ids[SIDE_BASE] && !strcmp(ids[SIDE_BASE], ids[SIDE_NEW]);
}

/* One function's frames, from @first to @last. What may match another function's goes to @loose. */
static void align_function(struct line_map *map, const struct function_frame *first,
			   const struct function_frame *last, struct outline outlines[SIDE_COUNT],
			   struct outline loose[SIDE_COUNT])
{
	for (const struct function_frame *at = first; at <= last; at++)
		outline_add(&outlines[at->side], at->frame);
	for (int side = 0; side < SIDE_COUNT; side++)
		outline_sort(&outlines[side]);
	align_scopes(map, first->function, outlines);
	for (int side = 0; side < SIDE_COUNT; side++) {
		vec_for_each(line, &outlines[side].lines) {
			if (first->side == last->side || !line->is_outlined)
				outline_adopt(&loose[side], line);
		}
		outline_clear(&outlines[side]);
	}
}

void line_map_init(struct line_map *map, const struct matching *matching, uint32_t only)
{
	struct outline outlines[SIDE_COUNT] = { 0 }, loose[SIDE_COUNT] = { 0 };
	auto_vec function_frame_vec frames = { 0 };

	*map = (struct line_map){ 0 };
	for (int side = 0; side < SIDE_COUNT; side++) {
		outlines[side].functions = matching->profiles[side]->functions;
		list_frames(matching, side, only, &frames);
	}
	vec_sort(&frames, compare_starts);
	for (size_t start = 0, end = 0; start < frames.count; start = end) {
		const struct function_frame *first = &frames.items[start], *last = first;

		while (end < frames.count && frames.items[end].function == first->function)
			last = &frames.items[end++];
		if (first->side == last->side || !is_same_build(matching, first, last))
			align_function(map, first, last, outlines, loose);
	}
	/* A function that only one side has may be inlined on the other. */
	for (int side = 0; side < SIDE_COUNT; side++)
		outline_sort(&loose[side]);
	align_scopes(map, 0, loose);
	for (int side = 0; side < SIDE_COUNT; side++) {
		outline_fini(&outlines[side]);
		outline_fini(&loose[side]);
	}
}

void line_map_fini(struct line_map *map)
{
	map_fini(&map->lines);
}

uint32_t line_map_find(const struct line_map *map, uint32_t function, uint32_t file, uint32_t line)
{
	uint32_t found = map_get(&map->lines, line_key(function, file, line));

	found = found ?: map_get(&map->lines, line_key(0, file, line));
	return found ?: line;
}
