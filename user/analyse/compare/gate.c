// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/gate.h"

#include <math.h>

#include "analyse/views/cautions.h"

static int check_runs(const struct profile *profile, struct error *err)
{
	const struct catalog *catalog = profile->catalog;

	for (size_t i = 0; i < catalog->runs.count; i++) {
		const struct run *run = &catalog->runs.items[i];

		if (run->failed || !run->finished)
			return fail(err, EINVAL, "run %zu %s; record it again", i + 1,
				    run->finished ? "failed" : "was cut short");
	}
	if (catalog->census.incomplete || catalog->census.damaged_chunks)
		return fail(err, EINVAL, "it is %s; record it again",
			    catalog->census.incomplete ? "cut short" : "damaged");
	if (!profile->entries.count)
		return fail(err, EINVAL, "nothing is selected; check the filters");
	return 0;
}

static int check_side(const struct matching *matching, enum side side,
		      const struct matched_counter *counter, struct error *err)
{
	const struct profile *profile = matching->profiles[side];
	const char *flaw =
		counter->index[side] >= 0 ? counter_flaw(profile, counter->index[side]) : NULL;

	if (counter->meters[side] && counter->meters[side]->invalid)
		flaw = METER_FLAW;
	if (flaw)
		return fail(err, EINVAL, "%s %s", counter->name, flaw);
	if (counter->index[side] >= 0 && profile->catalog->runs.count == 1 &&
	    profile_ledger(profile, counter->index[side]).is_rotated)
		return fail(err, EINVAL,
			    "%s is scaled, so one run cannot show a change; record with -r",
			    counter->name);
	if (counter->index[side] >= 0 && profile->catalog->runs.count == 1 &&
	    filter_selects_code(profile->filter) && counter->split == SPLIT_SAMPLED)
		return fail(
			err, EINVAL,
			"under --module or --function, %s is a split by samples, so one run cannot show a change; record with -r",
			counter->name);
	if (counter->index[side] >= 0 && profile->catalog->gaps & GAP_READINGS &&
	    profile_selects_threads(profile))
		return fail(
			err, EINVAL,
			"without privilege, a filter sees only what was sampled; leave it out, or record as root");
	return check_runs(profile, err);
}

int gate_check_sides(const struct matching *matching, size_t counter, struct error *err)
{
	for (int side = 0; side < SIDE_COUNT; side++) {
		if (check_side(matching, side, &matching->counters.items[counter], err) < 0)
			return fail_within(err, "%s", matching->names[side]);
	}
	return 0;
}

/* Lost counts are in no total, so they could hide a rise, or fake one. */
static int check_losses(const struct gate *gate, const struct matching *matching, struct error *err)
{
	enum side side = gate->failed ? SIDE_BASE : SIDE_NEW;
	int index = matching->counters.items[gate->counter].index[side];
	double means[SIDE_COUNT] = { gate->total.base.mean, gate->total.new.mean }, lost, counted;

	if (index < 0 || !profile_ledger(matching->profiles[side], index).lost)
		return 0;
	lost = (double)profile_ledger(matching->profiles[side], index).lost;
	counted = (double)profile_total(matching->profiles[side], index).value;
	means[side] *= 1 + lost / counted;
	if (counted &&
	    (means[SIDE_NEW] > means[SIDE_BASE] * (1 + gate->limit_percent / 100)) == gate->failed)
		return 0;
	return fail(
		err, EINVAL,
		"%s lost enough records to change the verdict; record it again with a larger --buffer",
		matching->names[side]);
}

static int check_bound(enum side side, const struct matching *matching, struct error *err)
{
	if (!matching_bounds_memory(matching, side))
		return 0;
	return fail(err, ERANGE,
		    "%s takes too little memory to tell from pmccollect's own; gate on page-faults",
		    matching->names[side]);
}

int gate_check_early(const struct matching *matching, size_t counter, struct error *err)
{
	if (matching->counters.items[counter].is_memory &&
	    matching_bounds_memory(matching, SIDE_NEW))
		return check_bound(SIDE_BASE, matching, err);
	return 0;
}

void gate_decide(struct gate *gate)
{
	const struct t_test *total = &gate->total;
	double limit = total->base.mean * gate->limit_percent / 100;

	gate->failed = total->change > limit && (total->significant || !t_test_knows_noise(total));
	gate->too_noisy = !gate->failed && t_test_knows_noise(total) && total->margin > limit &&
			  total->change + total->margin > limit;
	if (gate->too_noisy)
		gate->runs_needed = t_test_runs_needed(total, limit);
}

int gate_judge(struct gate *gate, const struct diff_table *changes, struct error *err)
{
	const struct matching *matching = changes->matching;
	int counter = matching_find_counter(matching, gate->event, err);
	const struct t_test *total = &gate->total;

	if (counter < 0)
		return counter;
	if (gate_check_sides(matching, counter, err) < 0)
		return error_result(err);
	gate->counter = counter;
	gate->total = changes->totals.items[counter];
	if (isnan(total->change))
		return fail(err, EINVAL, "no run counted it on both sides; record them alike");
	gate_decide(gate);
	/* Only the new side's bound could fake a rise, and only the base's could hide one. */
	if (matching->counters.items[counter].is_memory)
		return check_bound(gate->failed ? SIDE_NEW : SIDE_BASE, matching, err);
	if (gate->failed && !matching->counters.items[counter].meters[SIDE_NEW] &&
	    (blame_find(&gate->blame, matching, counter, err) < 0 ||
	     blame_find_contexts(&gate->contexts, matching, counter, err) < 0))
		return error_result(err);
	return check_losses(gate, matching, err);
}
