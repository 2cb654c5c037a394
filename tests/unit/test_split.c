// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The estimate by function, on a simulated CPU that overflows as the module's counters do. The
 * simulation knows each function's true count, and how many samples fell in it.
 */
#include <math.h>

#include "books.h"
#include "model/counter_name.h"
#include "script.h"
#include "unit.h"

#define PERIOD 1000
#define RIDER 1

enum phase {
	STARTUP,
	BODY,
	TEARDOWN,
	SYSCALL,
	FUNCTIONS
};

static const char *const names[FUNCTIONS] = { "startup", "body", "teardown", "syscall" };
static struct script s;
static struct books b;
static struct {
	unsigned int seed;
	uint64_t left; /* until the next overflow */
	uint64_t truth[2][FUNCTIONS]; /* of the trigger, and of the rider */
	uint64_t samples[FUNCTIONS];
} cpu;

static uint64_t about(uint64_t mean)
{
	return mean / 2 + rand_r(&cpu.seed) / 256 % (mean + 1);
}

static void start(struct profile_options options, unsigned int rider_modes)
{
	memset(&cpu, 0, sizeof(cpu));
	cpu.left = about(PERIOD);
	script_init(&s);
	s.second_rides = true;
	s.catalog.counters.items[RIDER].modes = rider_modes;
	books_init_with(&b, &s.catalog, NULL, options);
	script_begin(&s, &b.tagger.sink, 1);
}

static void finish(void)
{
	books_fini(&b);
	script_fini(&s);
}

static void sample(enum phase function)
{
	struct event event = script_event(&s, EVENT_SAMPLE, 0, true);
	struct code *code = &s.catalog.code;
	struct binary binary = { .path = catalog_string(&s.catalog, "app") };

	if (function == SYSCALL)
		binary = (struct binary){ .path = catalog_string(&s.catalog, "[kernel]"),
					  .kind = BINARY_KERNEL };
	event.stack.id =
		code_stack_push(code, 0,
				code_named_frame(code, code_binary(code, &binary),
						 catalog_string(&s.catalog, names[function])));
	script_send(&s, event);
	cpu.samples[function]++;
}

/* The running thread counts @count in @function, and the rider @ratio times that. */
static void execute(enum phase function, uint64_t count, uint64_t ratio)
{
	bool is_target = s.running[0] && s.running[0] < FIRST_OTHER_TID;

	while (count) {
		uint64_t part = MIN(count, cpu.left);

		s.counts[0][0] += part;
		s.counts[0][RIDER] += part * ratio;
		cpu.truth[0][function] += is_target * part;
		cpu.truth[1][function] += is_target * part * ratio;
		count -= part;
		cpu.left -= part;
		if (cpu.left)
			continue;
		cpu.left = about(PERIOD);
		if (is_target)
			sample(function);
	}
}

/* The share of @counts that is in the wrong function, in percent. */
static double misplaced(const uint64_t *counts, uint64_t total, const uint64_t *truth)
{
	double true_total = 0, right = 0;

	for (int i = 0; i < FUNCTIONS; i++)
		true_total += (double)truth[i];
	for (int i = 0; i < FUNCTIONS; i++)
		right += fmin((double)counts[i] / (double)total, (double)truth[i] / true_total);
	return 100 * (1 - right);
}

static double misplaced_by_profile(size_t counter)
{
	uint64_t counts[FUNCTIONS], total = 0;

	for (int i = 0; i < FUNCTIONS; i++) {
		counts[i] = CHARGED(&b, .function = names[i], .counter = counter);
		total += cpu.truth[counter][i];
	}
	ASSERT_U64(CHARGED(&b, .counter = counter), total);
	return misplaced(counts, total, cpu.truth[counter]);
}

static void check_against_plain_counts(void)
{
	script_end(&s);
	CU_ASSERT(misplaced_by_profile(0) <
		  misplaced(cpu.samples, b.profile->samples, cpu.truth[0]) + 1);
	CU_ASSERT(CHARGED(&b, .function = NAME_UNSAMPLED) < CHARGED(&b, .counter = 0) / 100);
	finish();
}

/* Thread 1 forks children that each live for about @life. */
static void fork_children(int count, uint64_t life)
{
	for (int i = 0; i < count; i++) {
		script_switch(&s, 0, 1);
		script_fork(&s, 0, 2 + i % 900);
		script_switch(&s, 0, 2 + i % 900);
		execute(STARTUP, about(life / 4), 1);
		execute(BODY, about(life / 2), 1);
		execute(TEARDOWN, about(life / 4), 1);
		script_exit(&s, 0);
	}
}

static void short_threads_are_split_as_well_as_by_plain_counts(void)
{
	for (uint64_t life = PERIOD / 5; life < 100 * PERIOD; life *= 4) {
		for (int folds = 0; folds < 2; folds++) {
			start((struct profile_options){ .folds_threads = folds }, MODE_BOTH);
			fork_children((int)(10000 * PERIOD / life), life);
			check_against_plain_counts();
		}
	}
}

static void run_in_bursts(void)
{
	for (int i = 0; i < 20000; i++) {
		script_switch(&s, 0, 7);
		execute(STARTUP, about(PERIOD / 10), 1);
		execute(BODY, about(i % 10 ? PERIOD / 10 : 4 * PERIOD), 1);
		script_switch(&s, 0, FIRST_OTHER_TID);
		execute(BODY, about(i % 3 ? PERIOD / 3 : 5 * PERIOD), 1);
	}
	check_against_plain_counts();
}

static void a_thread_that_runs_in_bursts_between_other_programs_loses_nothing(void)
{
	start((struct profile_options){ 0 }, MODE_BOTH);
	run_in_bursts();
}

static void nor_does_it_when_periods_are_stretched(void)
{
	start((struct profile_options){ 0 }, MODE_BOTH);
	s.catalog.counters.items[0].period = PERIOD / 8;
	script_end(&s);
	script_begin(&s, &b.tagger.sink, 1);
	run_in_bursts();
}

static void rows_by_thread_use_only_that_threads_samples(void)
{
	start((struct profile_options){ .split.threads = true }, MODE_BOTH);
	script_switch(&s, 0, 7);
	execute(BODY, 5 * PERIOD, 1);
	script_switch(&s, 0, 8);
	script_work(&s, 0, 30);
	script_end(&s);
	ASSERT_U64(CHARGED(&b, .function = "body", .tid = 7), 5 * PERIOD);
	ASSERT_U64(CHARGED(&b, .function = NAME_UNSAMPLED, .tid = 8), 30);
	finish();
}

static void a_rider_keeps_the_ratio_of_each_long_phase(void)
{
	start((struct profile_options){ 0 }, MODE_BOTH);
	script_switch(&s, 0, 7);
	for (int i = 0; i < 20; i++) {
		execute(STARTUP, 200 * PERIOD, 1);
		execute(BODY, 200 * PERIOD, 7);
	}
	script_end(&s);
	CU_ASSERT(misplaced_by_profile(RIDER) < 0.5);
	finish();
}

static void a_kernel_rider_goes_only_to_kernel_code(void)
{
	start((struct profile_options){ 0 }, MODE_KERNEL);
	script_switch(&s, 0, 7);
	for (int i = 0; i < 5000; i++) {
		execute(BODY, about(PERIOD / 3), 0);
		execute(SYSCALL, about(PERIOD / 10), 1);
	}
	script_end(&s);
	ASSERT_U64(CHARGED(&b, .function = "syscall", .counter = RIDER), cpu.truth[1][SYSCALL]);
	finish();
}

/* All of the rider is counted after the last sample, so no sample can say where. */
static void a_burst_of_a_rider_that_no_sample_saw_stays_unsampled(void)
{
	start((struct profile_options){ 0 }, MODE_BOTH);
	script_switch(&s, 0, 7);
	execute(BODY, 50 * PERIOD, 1);
	s.counts[0][RIDER] += 5000 * PERIOD;
	script_end(&s);
	CU_ASSERT(CHARGED(&b, .function = NAME_UNSAMPLED, .counter = RIDER) > 4800 * PERIOD);
	finish();
}

UNIT_MAIN(TEST(short_threads_are_split_as_well_as_by_plain_counts),
	  TEST(a_thread_that_runs_in_bursts_between_other_programs_loses_nothing),
	  TEST(nor_does_it_when_periods_are_stretched),
	  TEST(rows_by_thread_use_only_that_threads_samples),
	  TEST(a_rider_keeps_the_ratio_of_each_long_phase),
	  TEST(a_kernel_rider_goes_only_to_kernel_code),
	  TEST(a_burst_of_a_rider_that_no_sample_saw_stays_unsampled))
