// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/cautions.h"

#include <inttypes.h>

#include "analyse/views/triggers.h"
#include "model/counter_name.h"
#include "util/alloc.h"
#include "util/scope.h"

/* With fewer samples, a share near a half is uncertain by more than 10 points. */
#define FEW_SAMPLES 100

#define NOTABLY_UNSEEN 0.05

#define caution(out, ...) vec_push(out, alloc_printf(__VA_ARGS__))

void trigger_cautions(const struct catalog *catalog, size_t counter, const struct ledger *ledger,
		      warning_vec *out)
{
	const char *name = catalog_counter_name(catalog, counter);
	const struct counter *asked = &catalog->counters.items[counter];
	struct trigger_rate rate;

	if (!trigger_rate_of(catalog, counter, ledger, &rate) || !rate.stretched)
		return;
	if (asked->period)
		caution(out,
			"%s was stretched to a period of %.*f, from the %" PRIu64
			" asked for; no count is lost",
			name, rate.mean_period < 100 ? 2 : 0, rate.mean_period, asked->period);
	else
		caution(out,
			"%s was stretched to %.0f Hz, from the %" PRIu64
			" asked for; no count is lost",
			name, rate.mean_hz, asked->frequency_hz);
}

static const char *flaw_without_module(const struct catalog *catalog, const struct ledger *ledger)
{
	if (ledger->invalid)
		return "was not counted throughout, so it is invalid; record fewer events, or load the module";
	return catalog->gaps & GAP_READINGS ?
		       "lacks a program that is set-user-id, has capabilities or is unreadable, so its counts are lower bounds; record as root" :
		       "may lack children whose fork was lost, so its counts are lower bounds; give pmccollect a CPU with --collector-cpu";
}

const char *counter_flaw(const struct profile *profile, size_t counter)
{
	struct ledger ledger = profile_ledger(profile, counter);

	if (!ledger.invalid && !ledger.lower_bound)
		return NULL;
	if (ledger.invalid && ledger.is_rotated)
		return "missed its turn in some run, or in what is selected, so it is invalid; shorten --rotate, or take a longer time";
	if (profile->catalog->gaps & GAP_MODULE &&
	    (ledger.invalid || !vec_any(run, &profile->catalog->runs, run->throttled)))
		return flaw_without_module(profile->catalog, &ledger);
	if (!counter_is_tallied(profile->catalog, counter))
		return ledger.invalid ?
			       "stopped counting, so it is invalid; record fewer events" :
			       "was throttled, so its counts are lower bounds; lower the rate";
	return ledger.invalid ?
		       profile->filter->contexts.count ?
		       "has no contexts, so --context makes it invalid" :
		       "has no times, so --time makes it invalid; mark a region instead" :
		       "lacks part of the emulator's tally, so its counts are lower bounds; record again";
}

static void caution_counters(const struct profile *profile, warning_vec *out)
{
	for (size_t i = 0; i < profile->catalog->counters.count; i++) {
		const char *name = catalog_counter_name(profile->catalog, i);
		struct ledger ledger = profile_ledger(profile, i);
		const char *flaw = counter_flaw(profile, i);

		if (flaw)
			caution(out, "%s %s", name, flaw);
		if (ledger.known && !ledger.invalid && !ledger_closes(&ledger))
			caution(out, "the ledger of %s does not close, so counts are missing",
				name);
		trigger_cautions(profile->catalog, i, &ledger, out);
	}
}

/* Whose the lost counts were is unknown. At worst they were all the target's. */
static char *describe_lost_shares(const struct profile *profile)
{
	char *text = alloc_string("");

	for (size_t i = 0; i < profile->catalog->counters.count; i++) {
		struct ledger ledger = profile_ledger(profile, i);
		uint64_t most = ledger.attributed + ledger.unsampled + ledger.lost;
		auto_free char *before = NULL;

		if (!ledger.lost)
			continue;
		before = text;
		text = alloc_printf("%s%s %.1f%% of %s", before, *before ? "," : ", with up to",
				    100.0 * (double)ledger.lost / (double)most,
				    catalog_counter_name(profile->catalog, i));
	}
	return text;
}

void loss_cautions(const struct profile *profile, warning_vec *out)
{
	const struct catalog *catalog = profile->catalog;
	auto_free char *shares = describe_lost_shares(profile);
	uint64_t lost = catalog->census.lost_records, mappings = 0;

	vec_for_each(run, &catalog->runs) {
		lost += run->unreported_losses;
		mappings += run->lost_mappings;
	}
	if (lost && *shares)
		caution(out,
			"%" PRIu64
			" records were lost%s in the target, so totals are short and shares are unreliable; raise --buffer or lower the rate",
			lost, shares);
	else if (lost)
		caution(out, "%" PRIu64 " records were lost, so shares are unreliable", lost);
	if (mappings)
		caution(out, CAUTION_MAPPINGS, mappings);
	if (catalog->census.damaged_chunks)
		caution(out, "the recording is damaged, and some samples are missing");
	if (catalog->census.incomplete)
		caution(out, CAUTION_CUT);
}

static void caution_runs(const struct profile *profile, warning_vec *out)
{
	uint64_t throttled = 0, shed = catalog_shed_stacks(profile->catalog), dropped = 0,
		 failed = 0;
	bool is_marked = false;

	vec_for_each(run, &profile->catalog->runs) {
		throttled += run->throttled;
		is_marked |= run->lower_bound_slots != 0;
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
	struct ledger first = profile_ledger(profile, 0);
	bool is_sampled = catalog->census.events[EVENT_SAMPLE] ||
			  vec_any(run, &catalog->runs, run->trigger_slots);

	if (!is_sampled || !profile->entries.count || profile->samples >= FEW_SAMPLES)
		return;
	if (!profile->samples && profile->filter->contexts.count) {
		caution(out,
			"these contexts have no samples, as an interrupt has none unless samples come as NMIs; use --by context");
		return;
	}
	caution(out, "too few samples (%" PRIu64 ") for a reliable split by function%s%s",
		profile->samples,
		catalog->census.events[EVENT_TALLY] ? ", except in the tally" : "",
		first.known && !first.invalid && !ledger_is_short(&first) &&
				!profile_estimates_threads(profile) &&
				!filter_selects_code(profile->filter) &&
				!vec_any(run, &catalog->runs, run_rotates(run)) ?
			"; totals are exact. Raise -F, or run for longer" :
			"");
}

static void caution_hidden_tasks(const struct profile *profile, warning_vec *out)
{
	uint64_t hidden_ns = 0;

	vec_for_each(run, &profile->catalog->runs)
		hidden_ns += run->hidden_ns;
	if (hidden_ns)
		caution(out,
			"this kernel hid some switches, so %.3f ms of other tasks' counts (%.2g%% of the target's time) went to the next thread; clocks are not affected",
			(double)hidden_ns / NS_PER_MS,
			100.0 * (double)hidden_ns /
				(double)MAX(profile_ledger(profile, 0).target_ns, 1));
}

static void caution_gaps(const struct profile *profile, warning_vec *out)
{
	const struct catalog *catalog = profile->catalog;
	struct ledger first = profile_ledger(profile, 0);
	double unseen =
		(double)first.unsampled / (double)MAX(first.attributed + first.unsampled, 1);

	caution_hidden_tasks(profile, out);
	if (profile_estimates_threads(profile))
		caution(out,
			"counts by thread or time are estimated from samples (100 give +-20%%, 10,000 +-2%%), and leave out the %.0f%% of %s that no sample saw; record as root for exact ones",
			100 * unseen, catalog_counter_name(catalog, 0));
	else if (catalog->gaps & GAP_READINGS && profile->samples && unseen > NOTABLY_UNSEEN)
		caution(out,
			"no sample saw %.0f%% of %s, which is " NAME_UNSAMPLED
			": it may be in the kernel, in threads shorter than a period, or where samples were late or lost; record as root to place it",
			100 * unseen, catalog_counter_name(catalog, 0));
	if (catalog->gaps & GAP_EXEC_READINGS && profile_tells_threads_apart(profile) &&
	    catalog->census.events[EVENT_EXEC] > catalog->runs.count)
		caution(out,
			"what a thread counted just before an exec is in the new program's row; for a reading there, 'mount -t tracefs none /sys/kernel/tracing'");
}

static void caution_rotation(const struct profile *profile, warning_vec *out)
{
	size_t count = 0;
	double least = 1;

	for (size_t i = 0; i < profile->catalog->counters.count; i++) {
		struct ledger ledger = profile_ledger(profile, i);

		count += ledger.is_rotated;
		least = MIN(least, ledger_running_share(&ledger));
	}
	if (count)
		caution(out,
			"%zu counters took turns, and counted for as little as %.0f%% of the time; their figures are scaled estimates",
			count, 100 * least);
}

static void caution_meters(const struct profile *profile, warning_vec *out)
{
	vec_for_each(meter, &profile->catalog->meters) {
		if (meter->invalid)
			caution(out, "%s " METER_FLAW, meter->name);
	}
	if (profile->catalog->meters.count &&
	    (profile->filter->active || filter_selects_code(profile->filter)))
		caution(out,
			"no filter applies to uncore and energy events, which are the whole machine's over whole runs; metrics of them are unknown");
}

static void caution_overhead(const struct profile *profile, warning_vec *out)
{
	if (filter_subtracts_overhead(profile->filter) && profile->samples)
		caution(out,
			"the overhead is taken off each context as a whole, so a split by function still has pmcsample's own, and the others too small; use --by context");
}

static void caution_code_filters(const struct profile *profile, warning_vec *out)
{
	auto_free char *filters = filter_describe_code(profile->filter);

	if (filters && profile->entries.count)
		caution(out,
			"%s keeps %" PRIu64 " of %" PRIu64
			" samples, and shares are of those; even totals are a split by samples, not counted",
			filters, profile->samples, profile->samples + profile->refused_samples);
	code_filter_cautions(profile->code_filter, out);
}

void count_cautions(const struct profile *profile, warning_vec *out)
{
	caution_counters(profile, out);
	caution_meters(profile, out);
	loss_cautions(profile, out);
	caution_runs(profile, out);
	caution_rotation(profile, out);
	caution_gaps(profile, out);
}

void profile_cautions(const struct profile *profile, warning_vec *out)
{
	count_cautions(profile, out);
	caution_overhead(profile, out);
	caution_code_filters(profile, out);
	caution_samples(profile, out);
	if (profile->trusting_stacks)
		caution(out,
			"%" PRIu64
			" stacks follow a frame pointer only because of --call-graph fp, and may skip a caller",
			profile->trusting_stacks);
}
