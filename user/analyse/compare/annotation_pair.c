// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/annotation_pair.h"

#include "analyse/compare/line_map.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

/* Past this many pairs of rows, the two sides' instructions are listed one after the other. */
#define MOST_PAIRS ((size_t)1 << 26)

/* What rows must share to be paired. */
struct row_traits {
	uint64_t place;
	uint32_t mnemonic, text;
};

typedef vec_of(struct row_traits) row_traits_vec;

struct pairer {
	struct annotation_pair *pair;
	struct line_map line_map;
	uint32_t function; /* the matching's id */
	struct strings strings;
	struct map file_ranks;
	struct map line_means[SIDE_COUNT]; /* by file and line */
	size_t instruction_means[SIDE_COUNT]; /* of the first; the others follow */
};

static void pairer_fini(struct pairer *pairer)
{
	line_map_fini(&pairer->line_map);
	strings_fini(&pairer->strings);
	map_fini(&pairer->file_ranks);
	for (int side = 0; side < SIDE_COUNT; side++)
		map_fini(&pairer->line_means[side]);
}

/* The matching merges clones, and this is what @function has become. */
static uint32_t merged_function(const struct profile *profile, uint32_t function)
{
	return functions_of_symbol(profile->functions,
				   profile->functions->all.items[function].symbol);
}

/* The function of @side that matches the other side's @function, or 0. */
static uint32_t counterpart(const struct matching *matching, enum side side, uint32_t function)
{
	const id_vec *ids = matching->function_ids;

	for (uint32_t id = 1; function && id < ids[side].count; id++) {
		if (ids[side].items[id] == ids[!side].items[function])
			return id;
	}
	return 0;
}

static int find_functions(struct matching *matching, const char *name, uint32_t out[SIDE_COUNT],
			  struct error *err)
{
	int found[SIDE_COUNT];
	struct error errors[SIDE_COUNT];
	enum side lead;

	for (int side = 0; side < SIDE_COUNT; side++)
		found[side] = annotation_find(matching->profiles[side], name, &errors[side]);
	lead = found[SIDE_NEW] == -ENOENT && found[SIDE_BASE] != -ENOENT ? SIDE_BASE : SIDE_NEW;
	if (found[lead] < 0) {
		*err = errors[lead];
		return fail_within(err, "%s", matching->names[lead]);
	}
	if (matching_init(matching, err) < 0)
		return error_result(err);
	out[lead] = merged_function(matching->profiles[lead], found[lead]);
	out[!lead] = counterpart(matching, !lead, out[lead]);
	return 0;
}

/* Room for @count rows' means. Returns where it starts. */
static size_t add_means(struct annotation_pair *pair, size_t count)
{
	size_t start = pair->means.count;

	vec_extend(&pair->means, start + count * pair->matching.counter_count);
	return start;
}

/* Over the entries, since an annotation's own values also have the runs that failed. */
static void sum_counter(struct pairer *pairer, enum side side, size_t counter)
{
	struct annotation_pair *pair = pairer->pair;
	const struct matched_counter *matched = &pair->matching.counters.items[counter];
	const struct profile *profile = pair->matching.profiles[side];
	const struct annotation *annotation = &pair->sides[side];
	auto_free double *weights = matching_run_weights(&pair->matching, side, matched);
	double *means = &pair->means.items[counter];
	size_t stride = pair->matching.counter_count;

	for (size_t i = 0; annotation->function && i < profile->entries.count; i++) {
		const struct annotated_instruction *at = annotation_of_entry(annotation, i);
		double value = (double)profile_tally(profile, i, matched->index[side]).value *
			       weights[profile->entries.items[i].owner.run];

		if (!at)
			continue;
		means[pair->total.means[side]] += value;
		means[pairer->instruction_means[side] +
		      (at - annotation->instructions.items) * stride] += value;
		if (at->file)
			means[map_get(&pairer->line_means[side], pair_key(at->file, at->line))] +=
				value;
	}
}

static void sum_side(struct pairer *pairer, enum side side)
{
	struct annotation_pair *pair = pairer->pair;
	const struct annotation *annotation = &pair->sides[side];

	pair->total.means[side] = add_means(pair, 1);
	pairer->instruction_means[side] = add_means(pair, annotation->instructions.count);
	vec_for_each(line, &annotation->lines)
		map_set(&pairer->line_means[side], pair_key(line->file, line->line),
			add_means(pair, 1));
	for (size_t i = 0; i < pair->matching.counter_count; i++)
		sum_counter(pairer, side, i);
}

/* The rank of the file, by its base name, and the line's number in the new source; or 0. */
static uint64_t place_of(struct pairer *pairer, enum side side, uint32_t file, uint32_t line)
{
	const char *path = catalog_text(pairer->pair->matching.profiles[side]->catalog, file);

	if (!file)
		return 0;
	if (side == SIDE_BASE)
		line = line_map_find(&pairer->line_map, pairer->function, file, line);
	return pair_key(map_number(&pairer->file_ranks,
				   strings_intern(&pairer->strings, file_base_name(path))),
			line);
}

/* A line of one side, and where it comes in the listing. */
struct placed_line {
	uint64_t place; /* the rank of its file, and its number in the new source */
	uint32_t gone_line; /* if it has none: it then has the place of the line before it */
	enum side side;
	const struct annotated_line *line;
};

typedef vec_of(struct placed_line) placed_line_vec;

static int compare_placed_lines(const void *left, const void *right)
{
	const struct placed_line *a = left, *b = right;

	return ORDER(a->place, b->place)		 ?:
		       ORDER(a->gone_line, b->gone_line) ?:
							   ORDER(a->line, b->line);
}

static void place_lines(struct pairer *pairer, enum side side, placed_line_vec *out)
{
	uint64_t last = 0;

	vec_for_each(line, &pairer->pair->sides[side].lines) {
		uint64_t place = place_of(pairer, side, line->file, line->line);
		struct placed_line placed = { place, .side = side, .line = line };

		if (place & LINE_GONE) {
			placed.place = last >> 32 == place >> 32 ? last : pair_key(place >> 32, 0);
			placed.gone_line = line->line;
		}
		last = placed.place;
		vec_push(out, placed);
	}
}

static void pair_lines(struct pairer *pairer)
{
	paired_row_vec *rows = &pairer->pair->lines;
	auto_vec placed_line_vec placed = { 0 };

	place_lines(pairer, SIDE_NEW, &placed);
	place_lines(pairer, SIDE_BASE, &placed);
	vec_sort(&placed, compare_placed_lines);
	vec_for_each(at, &placed) {
		bool joins = rows->count && !at->gone_line && at[-1].place == at->place &&
			     !vec_last(rows)->lines[at->side];
		struct paired_row *row = joins ? vec_last(rows) : vec_add(rows);

		row->lines[at->side] = at->line;
		row->means[at->side] = map_get(&pairer->line_means[at->side],
					       pair_key(at->line->file, at->line->line));
	}
}

static void list_traits(struct pairer *pairer, enum side side, row_traits_vec *out)
{
	vec_for_each(instruction, &pairer->pair->sides[side].instructions) {
		const char *text = catalog_text(pairer->pair->matching.profiles[side]->catalog,
						instruction->text);
		struct row_traits traits = {
			place_of(pairer, side, instruction->file, instruction->line),
			strings_intern_bytes(&pairer->strings, text, strcspn(text, " ")),
			strings_intern(&pairer->strings, text),
		};

		vec_push(out, traits);
	}
}

/* 0 for instructions that are not to be paired. */
static uint32_t trait_score(const struct row_traits *a, const struct row_traits *b)
{
	if (!a->mnemonic || a->mnemonic != b->mnemonic ||
	    (a->place && b->place && a->place != b->place))
		return 0;
	return 1 + (a->text == b->text);
}

/* For each side's index: the best score of pairing all that follows. NULL if that is too much. */
static uint16_t *score_tails(const row_traits_vec *base, const row_traits_vec *new)
{
	size_t width = new->count + 1;
	uint16_t *scores;

	if (base->count * new->count > MOST_PAIRS)
		return NULL;
	scores = alloc_zeroed((base->count + 1) * width, sizeof(*scores));
	for (size_t i = base->count; i--;) {
		for (size_t j = new->count; j--;) {
			uint16_t *at = &scores[i * width + j];
			uint16_t paired =
				at[width + 1] + trait_score(&base->items[i], &new->items[j]);
			uint16_t skipped = MAX(at[1], at[width]);

			*at = MAX(paired, skipped);
		}
	}
	return scores;
}

/* Add a row with the next instruction of each side that @takes marks, and step past those. */
static void take_instructions(struct pairer *pairer, size_t next[SIDE_COUNT],
			      const bool takes[SIDE_COUNT])
{
	struct annotation_pair *pair = pairer->pair;
	struct paired_row *row = vec_add(&pair->instructions);

	for (int side = 0; side < SIDE_COUNT; side++) {
		if (!takes[side])
			continue;
		row->instructions[side] = &pair->sides[side].instructions.items[next[side]];
		row->means[side] = pairer->instruction_means[side] +
				   next[side]++ * pair->matching.counter_count;
	}
}

/* By their longest common subsequence, as a diff of two listings would. */
static void pair_instructions(struct pairer *pairer)
{
	auto_vec row_traits_vec base = { 0 }, new = { 0 };
	auto_free uint16_t *scores = NULL;
	size_t next[SIDE_COUNT] = { 0 };

	list_traits(pairer, SIDE_BASE, &base);
	list_traits(pairer, SIDE_NEW, &new);
	scores = score_tails(&base, &new);
	if (!scores)
		warnings_add(
			&pairer->pair->missing,
			"the function is too long to pair its instructions, so the base's come first");
	while (next[SIDE_BASE] < base.count || next[SIDE_NEW] < new.count) {
		size_t i = next[SIDE_BASE], j = next[SIDE_NEW], width = new.count + 1;
		bool takes[SIDE_COUNT] = { i < base.count, i == base.count };

		if (scores && i < base.count && j < new.count) {
			const uint16_t *at = &scores[i * width + j];
			uint32_t score = trait_score(&base.items[i], &new.items[j]);
			bool pairs = score && *at == at[width + 1] + score;

			takes[SIDE_BASE] = pairs || *at == at[width];
			takes[SIDE_NEW] = pairs || !takes[SIDE_BASE];
		}
		take_instructions(pairer, next, takes);
	}
}

static int annotate_side(struct annotation_pair *pair, enum side side, uint32_t function,
			 const struct lookup_options *lookup, struct error *err)
{
	const char *input = pair->matching.names[side];

	if (!function) {
		warnings_add(&pair->missing,
			     "%s has no count in this function; it may be inlined there", input);
		return 0;
	}
	if (annotation_init(&pair->sides[side], pair->matching.profiles[side], lookup, function,
			    err) < 0)
		return fail_within(err, "%s", input);
	vec_for_each(note, &pair->sides[side].missing)
		warnings_add(&pair->missing, "%s: %s", input, *note);
	return 0;
}

int annotation_pair_init(struct annotation_pair *pair, const struct lookup_options *lookup,
			 const char *name, struct error *err)
{
	scoped(pairer_fini) struct pairer pairer = { .pair = pair };
	uint32_t functions[SIDE_COUNT] = { 0 };

	if (find_functions(&pair->matching, name, functions, err) < 0)
		return error_result(err);
	add_means(pair, 1); /* zeros, for the side that lacks a row */
	for (int side = 0; side < SIDE_COUNT; side++) {
		/* The source on disk is rarely the base's any more. */
		bool wants_text = side == SIDE_NEW || !functions[SIDE_NEW];

		if (annotate_side(pair, side, functions[side], wants_text ? lookup : NULL, err) < 0)
			return error_result(err);
		sum_side(&pairer, side);
	}
	pairer.function = pair->matching.function_ids[SIDE_BASE].items[functions[SIDE_BASE]];
	if (functions[SIDE_BASE] && functions[SIDE_NEW])
		line_map_init(&pairer.line_map, &pair->matching,
			      pair->sides[SIDE_BASE].is_inlined ||
					      pair->sides[SIDE_NEW].is_inlined ?
				      0 :
				      pairer.function);
	pair_lines(&pairer);
	pair_instructions(&pairer);
	return 0;
}

void annotation_pair_fini(struct annotation_pair *pair)
{
	for (int side = 0; side < SIDE_COUNT; side++)
		annotation_fini(&pair->sides[side]);
	matching_fini(&pair->matching);
	vec_fini(&pair->lines);
	vec_fini(&pair->instructions);
	warnings_fini(&pair->missing);
	vec_fini(&pair->means);
}
