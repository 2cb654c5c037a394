// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/rounds.h"

#include <math.h>
#include <xxhash.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

/* At each look. Up to 10,000 rounds there are about 30, which then risk 0.3% together. */
#define CLEAR_LEVEL 0.0001

#define FEWEST_ROUNDS 3

/* Rows need more runs than totals. They get up to this many times the rounds that those took. */
#define PATIENCE_FOR_ROWS 3

enum side rounds_first_side(uint64_t seed, uint64_t round)
{
	return XXH64(&round, sizeof(round), seed) & 1 ? SIDE_NEW : SIDE_BASE;
}

/*
 * Stopping when the test's own interval is narrow would pick the moments when the runs agree by
 * luck, and so raise false alarms. This takes the spread of all runs together, blind to their
 * sides. If nothing changed, that tells nothing about the test's result.
 */
static bool is_narrow(const struct t_test *total, double limit)
{
	double n = (double)total->base.runs, m = (double)total->new.runs;
	double between = pow(total->change, 2) / (1 / n + 1 / m);
	double squares = total->base.squares + total->new.squares + between;
	double error = sqrt(squares / (n + m - 1) * (1 / n + 1 / m));

	return qt(SIGNIFICANCE_LEVEL / 2, n + m - 2, false, false) * error <= limit / 2;
}

/* A large change keeps that spread wide, but is soon far from both zero and the limit. */
static bool is_clear(const struct t_test *total, double limit)
{
	double n = (double)total->base.runs, m = (double)total->new.runs;
	double error = sqrt(total->base.squares / (n - 1) / n + total->new.squares / (m - 1) / m);

	return qt(CLEAR_LEVEL / 2, fmin(n, m) - 1, false, false) * error <
	       fmin(fabs(total->change), fabs(total->change - limit));
}

bool rounds_settle(const struct t_test *total, double limit_percent)
{
	double limit = total->base.mean * limit_percent / 100;

	return MIN(total->base.runs, total->new.runs) >= FEWEST_ROUNDS_TO_SETTLE &&
	       (is_narrow(total, limit) || is_clear(total, limit));
}

/* The look after the first round cannot settle, but finds a mistaken option early. */
bool rounds_want_look(const struct rounds *rounds, bool is_late)
{
	return rounds->done == 1 ||
	       (!rounds->fixed && (rounds->done == rounds->next_look || is_late));
}

/* Only a change that is already significant prolongs the rounds, so that adds no false alarm. */
enum rounds_stop rounds_decide(struct rounds *rounds, enum rounds_finding finding, bool is_late)
{
	uint64_t done = rounds->done;

	/* A look reads both recordings, so they grow apart, and cost a few readings in all. */
	if (done >= rounds->next_look)
		rounds->next_look = MAX(done + done / 4, FEWEST_ROUNDS_TO_SETTLE);
	if (finding != FINDING_OPEN) {
		rounds->first_settled = rounds->first_settled ?: done;
		if (finding == FINDING_SETTLED || is_late ||
		    done >= PATIENCE_FOR_ROWS * rounds->first_settled)
			return STOP_SETTLED;
	}
	if (done == (rounds->fixed ?: MAX_RUNS))
		return STOP_RUNS;
	return is_late && done >= FEWEST_ROUNDS ? STOP_TIME_LIMIT : STOP_NOT_YET;
}
