// SPDX-License-Identifier: GPL-2.0-or-later
#include "selftest/verdicts.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "machine/machine.h"
#include "selftest/workload.h"

/* The marks and yields are counted too, and some CPUs count an instruction for each interrupt. */
#define SLACK_PER_ENTRY 200
#define INSTRUCTIONS_PER_INTERRUPT 10000

/* The kernel may take a page back, as NUMA balancing does. */
#define SLACK_FAULTS 4

#define FEWEST_SAMPLES 200
#define SPLIT_DEVIATIONS 4
#define SPLIT_BIAS_POINTS 1.0
#define WHOLE_STACK_PERCENT 99
#define LEAST_KEPT_PERCENT 50

/* How the CPUs of "pmc-vm --pmu" name themselves. Their events come at set rates. */
#define MODELLED_CPU "pmc-vm model of "

/* The samples of the split that fell in its loops. */
struct loop_totals {
	uint64_t samples;
	uint64_t whole_stacks;
	double weight;
	double weights[LOOP_COUNT];
};

void verdict_add(verdict_vec *out, const char *check, enum verdict_result result,
		 const char *format, ...)
{
	struct verdict *verdict = vec_add(out);
	va_list args;

	verdict->check = check;
	verdict->result = result;
	va_start(args, format);
	vsnprintf(verdict->detail, sizeof(verdict->detail), format, args);
	va_end(args);
}

static enum verdict_result held_if(bool condition)
{
	return condition ? VERDICT_HELD : VERDICT_FAILED;
}

static bool in_region(const struct profile *profile, size_t entry, const char *region)
{
	return !strcmp(catalog_text(profile->catalog, profile->entries.items[entry].owner.region),
		       region);
}

static uint64_t region_count(const struct profile *profile, const char *region, int counter)
{
	uint64_t count = 0;

	for (size_t entry = 0; entry < profile->entries.count; entry++) {
		if (in_region(profile, entry, region))
			count += profile_tally(profile, entry, counter).value;
	}
	return count;
}

static void check_count(const struct profile *profile, const char *name, const char *region,
			uint64_t truth, uint64_t slack, verdict_vec *out)
{
	int counter = catalog_find_counter(profile->catalog, name);
	uint64_t count;

	if (counter < 0) {
		verdict_add(out, "counts", VERDICT_SKIPPED, "%s: this machine does not count it",
			    name);
		return;
	}
	count = region_count(profile, region, counter);
	verdict_add(out, "counts", held_if(count >= truth && count - truth <= slack),
		    "%s: %" PRIu64 " for a true %" PRIu64 "; up to %" PRIu64 " more is allowed",
		    name, count, truth, slack);
}

static bool is_truncated(struct catalog *catalog, uint32_t outermost)
{
	return outermost ==
	       code_named_frame(&catalog->code, 0, catalog_string(catalog, NAME_TRUNCATED));
}

/* Whether @stack has its outermost frame, and every level of the recursion. */
static bool is_whole(struct catalog *catalog, uint32_t stack)
{
	const struct code *code = &catalog->code;
	uint32_t frame = 0, repeats = 0, most_repeats = 0;

	for (; stack; stack = code->stacks.items[stack].parent) {
		repeats = code_leaf(code, stack) == frame ? repeats + 1 : 1;
		most_repeats = MAX(most_repeats, repeats);
		frame = code_leaf(code, stack);
	}
	return most_repeats == RECURSION_DEPTH && !is_truncated(catalog, frame);
}

static struct loop_totals add_up_loops(const struct profile *profile)
{
	const struct code *code = &profile->catalog->code;
	/* A clock also counts the time that a hypervisor takes away, and charges it to one sample. */
	bool by_samples = profile->catalog->counters.items[0].nanoseconds;
	struct loop_totals totals = { 0 };

	for (size_t i = 0; i < profile->entries.count; i++) {
		const struct profile_entry *entry = &profile->entries.items[i];
		struct frame leaf = code->frames.items[code_leaf(code, entry->owner.stack)];
		uint64_t weight = by_samples ? entry->samples : profile_tally(profile, i, 0).value;
		int loop = leaf.kind == FRAME_PC ? workload_loop_at(leaf.offset) : -1;

		if (loop < 0 || !in_region(profile, i, REGION_SPLIT))
			continue;
		totals.samples += entry->samples;
		totals.whole_stacks +=
			is_whole(profile->catalog, entry->owner.stack) ? entry->samples : 0;
		totals.weight += (double)weight;
		totals.weights[loop] += (double)weight;
	}
	return totals;
}

static void check_split(const char *counter, const struct loop_totals *totals, verdict_vec *out)
{
	/* The standard deviation of a sampled share is at most 50 / sqrt(samples) percentage points. */
	double slack = SPLIT_BIAS_POINTS + SPLIT_DEVIATIONS * 50 / sqrt((double)totals->samples);
	double percents[LOOP_COUNT];
	bool held = true;

	for (int loop = 0; loop < LOOP_COUNT; loop++) {
		percents[loop] = 100 * totals->weights[loop] / totals->weight;
		held &= fabs(percents[loop] - workload_loop_percent(loop)) <= slack;
	}
	verdict_add(out, "split", held_if(held),
		    "%s: %.1f/%.1f/%.1f for a true %u/%u/%u; %" PRIu64 " samples allow %.1f points",
		    counter, percents[0], percents[1], percents[2], workload_loop_percent(0),
		    workload_loop_percent(1), workload_loop_percent(2), totals->samples, slack);
}

static void check_samples(const struct profile *profile, verdict_vec *out)
{
	struct loop_totals totals = add_up_loops(profile);

	if (totals.samples < FEWEST_SAMPLES) {
		verdict_add(out, "split", VERDICT_FAILED,
			    "only %" PRIu64 " samples fell in a second of loops", totals.samples);
		verdict_add(out, "stacks", VERDICT_SKIPPED, "too few samples");
		return;
	}
	check_split(catalog_counter_name(profile->catalog, 0), &totals, out);
	verdict_add(out, "stacks",
		    held_if(100 * totals.whole_stacks >= WHOLE_STACK_PERCENT * totals.samples),
		    "%" PRIu64 " of %" PRIu64 " are complete, with all %d levels of a recursion",
		    totals.whole_stacks, totals.samples, RECURSION_DEPTH);
}

/* The samples of the entries. */
struct entry_totals {
	uint64_t samples;
	uint64_t in_kernel;
	uint64_t in_calls; /* in the kernel, under the workload's system call */
	uint64_t stale; /* of those, with a stack that breaks off */
};

static struct entry_totals add_up_entries(const struct profile *profile)
{
	const struct code *code = &profile->catalog->code;
	struct entry_totals totals = { 0 };

	for (size_t i = 0; i < profile->entries.count; i++) {
		uint64_t samples = profile->entries.items[i].samples;
		bool in_kernel = false, in_call = false;
		uint32_t id = 0;

		if (!in_region(profile, i, REGION_ENTRIES))
			continue;
		for (uint32_t stack = profile->entries.items[i].owner.stack; stack;
		     stack = code->stacks.items[stack].parent) {
			const struct frame *frame =
				&code->frames.items[id = code_leaf(code, stack)];

			if (code->binaries.items[frame->binary].kind == BINARY_KERNEL)
				in_kernel = true;
			else if (in_kernel && frame->kind != FRAME_NAME)
				in_call |= workload_is_system_call(frame->offset);
		}
		totals.samples += samples;
		totals.in_kernel += in_kernel ? samples : 0;
		totals.in_calls += in_call ? samples : 0;
		totals.stale += in_call && is_truncated(profile->catalog, id) ? samples : 0;
	}
	return totals;
}

static bool fact_starts(const struct profile *profile, const char *key, const char *start)
{
	return !strncmp(facts_get(&profile->catalog->facts, key) ?: "", start, strlen(start));
}

bool verdicts_are_of_a_model(const struct profile *profile)
{
	return fact_starts(profile, FACT_CPU_MODEL, MODELLED_CPU);
}

bool verdicts_can_judge_entries(const struct profile *profile, verdict_vec *out)
{
	if (fact_starts(profile, FACT_IRQS_OFF, "on"))
		return true;
	verdict_add(out, "entry", VERDICT_SKIPPED,
		    "no sample here interrupts the kernel's entry code");
	return false;
}

void verdicts_collect_entries(const struct profile *profile, verdict_vec *out)
{
	struct entry_totals totals = add_up_entries(profile);

	verdict_add(out, "entry", held_if(totals.in_calls && !totals.stale),
		    "%" PRIu64 " of %" PRIu64 " samples in system calls have stale user registers",
		    totals.stale, totals.in_calls);
}

static void check_ledger(const struct profile *profile, size_t counter, verdict_vec *out)
{
	const char *name = catalog_counter_name(profile->catalog, counter);
	struct ledger ledger = profile_ledger(profile, counter);

	if (!ledger.known || ledger.invalid || ledger.lower_bound || !ledger.total)
		verdict_add(out, "ledger", VERDICT_FAILED, "%s: it did not count throughout", name);
	else
		verdict_add(out, "ledger", held_if(ledger_closes(&ledger) && !ledger.lost),
			    "%s: the parts add up to %" PRIu64 " of %" PRIu64 ", with %" PRIu64
			    " lost",
			    name,
			    ledger.attributed + ledger.unsampled + ledger.other + ledger.idle +
				    ledger.lost,
			    ledger.total, ledger.lost);
}

void verdicts_collect(const struct profile *profile, verdict_vec *out)
{
	uint64_t entries = BURST_THREADS * BURST_ENTRIES;
	uint64_t instructions = entries * BURSTS_PER_ENTRY * BURST_INSTRUCTIONS;

	if (verdicts_are_of_a_model(profile))
		verdict_add(out, "counts", VERDICT_SKIPPED,
			    "this model's instructions are not the program's");
	else
		check_count(profile, SELFTEST_INSTRUCTIONS, REGION_BURSTS, instructions,
			    entries * SLACK_PER_ENTRY + instructions / INSTRUCTIONS_PER_INTERRUPT,
			    out);
	check_count(profile, SELFTEST_FAULTS, REGION_FAULTS, FAULTED_PAGES, SLACK_FAULTS, out);
	check_samples(profile, out);
	for (size_t counter = 0; counter < profile->catalog->counters.count; counter++)
		check_ledger(profile, counter, out);
}

void verdicts_collect_flood(const struct profile *profile, verdict_vec *out)
{
	uint64_t alone_ns = workload_time_flood();
	int clock = catalog_find_counter(profile->catalog, SELFTEST_CLOCK);
	uint64_t flooded_ns = region_count(profile, REGION_FLOOD, clock);
	uint64_t percent = flooded_ns ? 100 * alone_ns / flooded_ns : 0;
	struct entry_totals totals = add_up_entries(profile);

	verdict_add(out, "flood", held_if(percent >= LEAST_KEPT_PERCENT),
		    "at the shortest periods a program keeps %" PRIu64
		    "%% of its speed; %d%% is the least allowed",
		    percent, LEAST_KEPT_PERCENT);
	verdict_add(out, "skid", held_if(totals.samples && !totals.in_kernel),
		    "%" PRIu64 " of %" PRIu64
		    " samples of user events, between system calls, name the kernel",
		    totals.in_kernel, totals.samples);
}
