/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_COLUMNS_H
#define STORE_COLUMNS_H

/*
 * The fields of events that vary like noise, such as times and counts, are kept apart from those
 * that repeat. Each kind has a column of 32-bit words. The file has a column as planes: first the
 * lowest byte of every word, then the next. A plane's bytes are alike, so they compress well with no
 * search for repeats, and a plane of zeros at the top is left out.
 */

#include "store/chunk.h"
#include "store/format.h"

enum column {
	COLUMN_CPUS, /* a word for each change of CPU */
	COLUMN_TIMES, /* for each event */
	COLUMN_STACKS, /* for each stack */
	COLUMN_SPS, /* likewise */
	COLUMN_WINDOWS, /* for each reading: the time since its CPU's last. It is not stored */
	COLUMN_SLOTS, /* plus the slot; for each reading */
};

/* A number from here up has this bit in its word, and its higher bits among the event's bytes. */
#define WORD_BITS 31
#define WORD_GOES_ON (1U << WORD_BITS)

/* A slot's rise is often in step with time, or with the slot before it. */
struct predictor {
	uint32_t factor; /* in units of FACTOR_ONE; with 0, the words are stored as they are */
	bool follows_slot;
};

#define FACTOR_ONE 65536

static inline uint32_t predict(uint32_t factor, uint32_t basis)
{
	return (uint64_t)factor * basis / FACTOR_ONE;
}

/* A writer's columns lie in one array, this far apart: not a power of 2, for the cache's sake. */
#define COLUMN_ROWS ((size_t)65536 + 16)

/* Where a writer's next words go. Each is in the first of the columns that share their rows. */
struct column_ends {
	uint32_t *cpu, *time, *stack, *window;
};

/* The ends of columns at @words that are still empty. */
static inline struct column_ends column_starts(uint32_t *words)
{
	return (struct column_ends){ words + COLUMN_CPUS * COLUMN_ROWS,
				     words + COLUMN_TIMES * COLUMN_ROWS,
				     words + COLUMN_STACKS * COLUMN_ROWS,
				     words + COLUMN_WINDOWS * COLUMN_ROWS };
}

/* Add the record of the columns at @words to @body. Its times start from @start_ns. It changes the words. */
void columns_put(uint32_t *words, const struct column_ends *ends, size_t slot_count,
		 uint64_t start_ns, struct chunk_body *body);

/* What is left of a column that is being read. */
struct column_cursor {
	const uint32_t *at, *end;
};

/* A chunk's columns, as read. A zeroed one is empty. */
struct columns {
	uint64_t start_ns;
	struct column_cursor cpus, times, stacks, readings; /* the last is that of slot 0 */
	size_t stack_count,
		reading_count; /* and so the distance to the same row of the next column */
	struct predictor predictors[MAX_SLOTS];
	id_vec words;
};

/* Read the record. If it is malformed, @in is left overrun. */
void columns_get(struct bytes *in, size_t slot_count, struct columns *columns);

void columns_fini(struct columns *columns);

#endif
