// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/columns.h"

#define PLANES sizeof(uint32_t)
/* Loops go in groups of this many words, which compilers turn into vector instructions at -O2. */
#define GROUP 16
#define MAX_ROWS (1 << 17) /* that a file may have, which bounds a reader's memory */
#define TRIAL_ROWS 16 /* on which predictors are tried */
#define TRIAL_FACTORS 3 /* that are taken from those rows */

/* How many words the columns have. */
struct column_sizes {
	size_t cpus, times, stacks, readings;
};

/* In zigzag order, on 32 bits so that its loop can use vectors. */
static inline uint32_t residue(uint32_t word, uint32_t factor, uint32_t basis)
{
	uint32_t error = word - predict(factor, basis);

	return error << 1 ^ (0 - (error >> 31));
}

/* About how many bits vary among the errors that @factor leaves in rows that are @step apart. */
static unsigned int trial_bits(const uint32_t *words, const uint32_t *bases, size_t step,
			       uint32_t factor)
{
	uint32_t before = *words - predict(factor, *bases);
	unsigned int bits = 0;

	for (size_t row = 1; row < TRIAL_ROWS; row++) {
		uint32_t error = words[row * step] - predict(factor, bases[row * step]);

		bits += 31 - __builtin_clrsb((int32_t)(error - before));
		before = error;
	}
	return bits;
}

/* Tries 1, which suits clocks, and the ratios of a few rows. A mean would follow the outliers. */
static struct predictor choose_predictor(const uint32_t *words, const uint32_t *windows,
					 size_t count, bool is_first)
{
	size_t step = count / TRIAL_ROWS;
	unsigned int fewest = step ? trial_bits(words, windows, step, 0) : 0;
	struct predictor best = { 0 };

	for (int follows_slot = 0; fewest && follows_slot <= !is_first; follows_slot++) {
		const uint32_t *bases = follows_slot ? words - COLUMN_ROWS : windows;

		for (size_t i = 0; i <= TRIAL_FACTORS; i++) {
			size_t row = count * i / (TRIAL_FACTORS + 1);
			uint32_t factor =
				i ? (uint64_t)words[row] * FACTOR_ONE / MAX(bases[row], 1) :
				    FACTOR_ONE;
			unsigned int bits = trial_bits(words, bases, step, factor);

			/* A small gain is likely to be chance. */
			if (bits + TRIAL_ROWS / 2 < fewest) {
				fewest = bits;
				best = (struct predictor){ factor, follows_slot };
			}
		}
	}
	return best;
}

static out_of_line void subtract_predictions(uint32_t *restrict words,
					     const uint32_t *restrict bases, size_t count,
					     uint32_t factor)
{
	size_t grouped = count / GROUP * GROUP;

	for (size_t i = 0; i < grouped; i++)
		words[i] = residue(words[i], factor, bases[i]);
	for (size_t i = grouped; i < count; i++)
		words[i] = residue(words[i], factor, bases[i]);
}

/* Returns how many planes are needed. */
static out_of_line size_t split_words(const uint32_t *restrict words, size_t count,
				      uint8_t *restrict first, uint8_t *restrict second,
				      uint8_t *restrict third, uint8_t *restrict fourth)
{
	size_t grouped = count / GROUP * GROUP;
	uint32_t bits = 0;

#define SPLIT(i)                                                                                   \
	(bits |= words[i], first[i] = words[i], second[i] = words[i] >> 8,                         \
	 third[i] = words[i] >> 16, fourth[i] = words[i] >> 24)
	for (size_t i = 0; i < grouped; i++)
		SPLIT(i);
	for (size_t i = grouped; i < count; i++)
		SPLIT(i);
	return PLANES - __builtin_clz(bits | 1) / 8;
}

static void put_column(const uint32_t *words, size_t count, struct chunk_body *body)
{
	byte_vec *out = &body->bytes;
	uint8_t *at = vec_reserve(out, out->count + 1 + PLANES * count) + out->count + 1;
	size_t planes = split_words(words, count, at, at + count, at + 2 * count, at + 3 * count);

	out->items[out->count++] = planes;
	while (planes--) {
		out->count += count;
		chunk_body_end_part(body, CODE_NOISE_BYTES);
	}
}

void columns_put(uint32_t *words, const struct column_ends *ends, size_t slot_count,
		 uint64_t start_ns, struct chunk_body *body)
{
	const struct column_ends starts = column_starts(words);
	const struct column_sizes sizes = { ends->cpu - starts.cpu, ends->time - starts.time,
					    ends->stack - starts.stack,
					    ends->window - starts.window };
	const uint32_t *windows = starts.window;
	uint32_t *slots = words + COLUMN_SLOTS * COLUMN_ROWS;
	struct predictor predictors[MAX_SLOTS];
	byte_vec *out = &body->bytes;
	size_t start = record_begin(out, RECORD_COLUMNS);

	/* Backwards, since a slot's basis may be the slot before it. */
	for (size_t slot = slot_count; slot--;) {
		uint32_t *column = slots + slot * COLUMN_ROWS;
		struct predictor chosen = choose_predictor(column, windows, sizes.readings, !slot);

		if (chosen.factor)
			subtract_predictions(column,
					     chosen.follows_slot ? column - COLUMN_ROWS : windows,
					     sizes.readings, chosen.factor);
		predictors[slot] = chosen;
	}
	put_varint(out, start_ns);
	put_varint(out, sizes.cpus);
	put_varint(out, sizes.times);
	put_varint(out, sizes.stacks);
	put_varint(out, sizes.readings);
	for (size_t slot = 0; slot < slot_count; slot++)
		put_varint(out, 2ULL * predictors[slot].factor + predictors[slot].follows_slot);
	put_column(starts.cpu, sizes.cpus, body);
	put_column(starts.time, sizes.times, body);
	put_column(starts.stack, sizes.stacks, body);
	put_column(starts.stack + COLUMN_ROWS, sizes.stacks, body);
	for (size_t slot = 0; slot < slot_count; slot++)
		put_column(slots + slot * COLUMN_ROWS, sizes.readings, body);
	record_end(out, start);
}

static out_of_line void join_plane(uint32_t *restrict words, const uint8_t *restrict plane,
				   size_t count, unsigned int shift)
{
	size_t grouped = count / GROUP * GROUP;

	for (size_t i = 0; i < grouped; i++)
		words[i] |= (uint32_t)plane[i] << shift;
	for (size_t i = grouped; i < count; i++)
		words[i] |= (uint32_t)plane[i] << shift;
}

/* Every word takes a byte at least, which bounds the work that a file can ask for. */
static void get_column(struct bytes *in, size_t count, id_vec *words)
{
	size_t planes = bytes_u8(in), first = words->count;
	const uint8_t *at = bytes_take(in, planes * count);

	in->overrun |= !planes || planes > PLANES;
	if (in->overrun)
		return;
	vec_extend(words, first + count);
	for (size_t plane = 0; plane < planes; plane++)
		join_plane(words->items + first, at + plane * count, count, 8 * plane);
}

static struct column_cursor cursor_over(const uint32_t *first, size_t count)
{
	return (struct column_cursor){ first, first + count };
}

void columns_get(struct bytes *in, size_t slot_count, struct columns *columns)
{
	id_vec *words = &columns->words;
	struct column_sizes sizes;

	columns->start_ns = bytes_varint(in);
	sizes.cpus = get_below(in, MAX_ROWS + 1);
	sizes.times = get_below(in, MAX_ROWS + 1);
	sizes.stacks = columns->stack_count = get_below(in, MAX_ROWS + 1);
	sizes.readings = columns->reading_count = get_below(in, slot_count ? MAX_ROWS + 1 : 1);
	for (size_t slot = 0; slot < slot_count; slot++) {
		uint64_t number = get_below(in, 2ULL << 32);

		columns->predictors[slot] = (struct predictor){ number / 2, number % 2 };
	}
	words->count = 0;
	get_column(in, sizes.cpus, words);
	get_column(in, sizes.times, words);
	get_column(in, sizes.stacks, words);
	get_column(in, sizes.stacks, words);
	for (size_t slot = 0; slot < slot_count; slot++)
		get_column(in, sizes.readings, words);
	if (in->overrun)
		return;
	columns->cpus = cursor_over(words->items, sizes.cpus);
	columns->times = cursor_over(columns->cpus.end, sizes.times);
	columns->stacks = cursor_over(columns->times.end, sizes.stacks);
	columns->readings = cursor_over(columns->stacks.end + sizes.stacks, sizes.readings);
}

void columns_fini(struct columns *columns)
{
	vec_fini(&columns->words);
}
