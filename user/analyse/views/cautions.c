// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/cautions.h"

#include <inttypes.h>

#include "util/alloc.h"

/* With fewer samples, a share near a half is uncertain by more than 10 points. */
#define FEW_SAMPLES 100

#define caution(out, ...) vec_push(out, alloc_printf(__VA_ARGS__))

static void caution_counters(const struct profile *profile, warning_vec *out)
{
	for (size_t i = 0; i < profile->catalog->counters.count; i++) {
		const char *name = catalog_counter_name(profile->catalog, i);
		struct ledger ledger = profile_ledger(profile, i);

		if (ledger.invalid)
			caution(out, "%s stopped counting, so it is invalid; record fewer events",
				name);
		else if (ledger.lower_bound)
			caution(out,
				"%s was throttled, so its counts are lower bounds; lower the rate",
				name);
		if (ledger.known && !ledger.invalid && !ledger_closes(&ledger))
			caution(out, "the ledger of %s does not close, so counts are missing",
				name);
	}
}

static void caution_losses(const struct profile *profile, warning_vec *out)
{
	const struct catalog *catalog = profile->catalog;
	struct ledger ledger = profile_ledger(profile, 0);
	uint64_t lost = catalog->census.lost_records;

	vec_for_each(run, &catalog->runs)
		lost += run->unreported_losses;
	if (lost && ledger.known && ledger.total)
		caution(out,
			"%" PRIu64
			" records were lost, with %.1f%% of %s, so shares are unreliable; raise --buffer or lower the rate",
			lost, 100.0 * (double)ledger.lost / (double)ledger.total,
			catalog_counter_name(catalog, 0));
	else if (lost)
		caution(out, "%" PRIu64 " records were lost, so shares are unreliable", lost);
	if (catalog->census.damaged_chunks)
		caution(out, "the recording is damaged, and some samples are missing");
	if (catalog->census.incomplete)
		caution(out, CAUTION_CUT);
}

static void caution_runs(const struct profile *profile, warning_vec *out)
{
	uint64_t throttled = 0, shed = 0, dropped = 0, failed = 0;
	bool is_marked = false;

	vec_for_each(run, &profile->catalog->runs) {
		throttled += run->throttled;
		is_marked |= run->lower_bound_slots != 0;
		shed += run->shed_stacks;
		dropped += run->dropped_marks;
		failed += run->failed;
	}
	if (throttled && !is_marked)
		caution(out,
			"sampling was throttled %" PRIu64
			" times, so shares are unreliable; lower the rate",
			throttled);
	if (shed)
		caution(out, "%" PRIu64 " stacks were shed for want of space; raise --buffer",
			shed);
	if (dropped)
		caution(out, "%" PRIu64 " region marks were dropped, so regions are not exact",
			dropped);
	if (failed && profile->catalog->runs.count > 1)
		caution(out, "%" PRIu64 " of %zu runs failed: in the sums, but not in the spreads",
			failed, profile->catalog->runs.count);
}

static void caution_samples(const struct profile *profile, warning_vec *out)
{
	const struct catalog *catalog = profile->catalog;
	bool is_sampled = catalog->census.events[EVENT_SAMPLE] ||
			  vec_any(run, &catalog->runs, run->trigger_slots);

	if (!is_sampled || !profile->entries.count || profile->samples >= FEW_SAMPLES)
		return;
	caution(out, "too few samples (%" PRIu64 ") for a reliable split by function%s",
		profile->samples,
		profile_ledger(profile, 0).known ?
			"; totals are exact. Raise -F, or run for longer" :
			"");
}

void profile_cautions(const struct profile *profile, warning_vec *out)
{
	caution_counters(profile, out);
	caution_losses(profile, out);
	caution_runs(profile, out);
	caution_samples(profile, out);
}
