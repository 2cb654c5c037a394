// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/cautions.h"
#include "books.h"
#include "script.h"
#include "unit.h"

static struct script s;
static struct books b;

static void start(const struct filter_options *filters)
{
	script_init(&s);
	books_init(&b, &s.catalog, filters);
	script_begin(&s, &b.tagger.sink, 2);
}

static void finish(void)
{
	for (size_t i = 0; i < SCRIPT_SLOTS; i++) {
		struct ledger ledger = profile_ledger(b.profile, i);

		CU_ASSERT(ledger.known && ledger_closes(&ledger));
	}
	books_fini(&b);
	script_fini(&s);
}

/* @tid counts @count on @cpu, and is still there. */
static void run(int cpu, int32_t tid, uint64_t count)
{
	script_switch(&s, cpu, tid);
	script_work(&s, cpu, count);
}

static void a_threads_counts_keep_their_cpu_and_find_its_sample(void)
{
	start(NULL);
	run(0, 7, 400);
	run(0, 8, 0);
	script_exec(&s, 0, "another");
	script_work(&s, 0, 50);
	run(1, 7, 600);
	script_sample(&s, 1, 0, "main;parse");
	script_end(&s);
	ASSERT_U64(CHARGED(&b, .function = "parse"), 1000);
	ASSERT_U64(CHARGED(&b, .function = "parse", ON_CPU(0)), 400);
	ASSERT_U64(CHARGED(&b, .function = "parse", ON_CPU(1)), 600);
	ASSERT_U64(CHARGED(&b, .function = NAME_UNSAMPLED, .tid = 8), 50);
	ASSERT_U64(b.profile->samples, 1);
	finish();
}

static void a_sample_says_nothing_of_another_domain(void)
{
	start(NULL);
	script_domain(&s, 0, "/a");
	script_domain(&s, 1, "/b");
	run(0, 7, 400);
	run(0, 0, 0);
	run(1, 7, 600);
	script_sample(&s, 1, 0, "parse");
	script_end(&s);
	ASSERT_U64(CHARGED(&b, .function = NAME_UNSAMPLED, .domain = "/a"), 400);
	ASSERT_U64(CHARGED(&b, .function = "parse", .domain = "/b"), 600);
	finish();
}

static void a_trigger_keeps_its_carry_and_a_rider_goes_with_the_first(void)
{
	start(NULL);
	run(0, 7, 100);
	script_sample(&s, 0, 0, "spin");
	script_work(&s, 0, 10);
	script_sample(&s, 0, 2, "fault");
	script_end(&s);
	ASSERT_U64(CHARGED(&b, .function = "spin", .counter = 1), 220);
	ASSERT_U64(CHARGED(&b, .function = "spin", .counter = 2), 0);
	ASSERT_U64(CHARGED(&b, .function = "fault", .counter = 2), 330);
	ASSERT_U64(CHARGED(&b, .function = "fault", .counter = 0), 0);
	ASSERT_U64(profile_ledger(b.profile, 1).unsampled, 20);
	ASSERT_U64(b.profile->samples, 1);
	finish();
}

static void a_regions_carry_waits_for_a_sample_in_that_region(void)
{
	start(NULL);
	run(0, 7, 5);
	script_region(&s, 0, "hot");
	script_work(&s, 0, 30);
	script_region(&s, 0, NULL);
	script_work(&s, 0, 500);
	script_sample(&s, 0, 0, "outside");
	script_region(&s, 0, "hot");
	script_work(&s, 0, 12);
	script_sample(&s, 0, 0, "inside");
	script_end(&s);
	ASSERT_U64(CHARGED(&b, .function = "outside", .region = ""), 505);
	ASSERT_U64(CHARGED(&b, .function = "inside", .region = "hot"), 42);
	finish();
}

static void an_exec_leaves_the_old_programs_carry_unsampled(void)
{
	start(NULL);
	run(0, 7, 70);
	script_exec(&s, 0, "new");
	script_work(&s, 0, 9);
	script_sample(&s, 0, 0, "new_main");
	script_end(&s);
	ASSERT_U64(CHARGED(&b, .function = NAME_UNSAMPLED), 70);
	ASSERT_U64(CHARGED(&b, .function = "new_main"), 9);
	finish();
}

static void a_reused_tid_does_not_inherit_a_carry(void)
{
	start(NULL);
	run(0, 7, 70);
	script_exit(&s, 0);
	run(0, 8, 0);
	script_exec(&s, 0, "another");
	script_fork(&s, 0, 7);
	run(0, 7, 3);
	script_sample(&s, 0, 0, "child");
	script_end(&s);
	ASSERT_U64(CHARGED(&b, .function = "child"), 3);
	ASSERT_U64(CHARGED(&b, .function = NAME_UNSAMPLED), 70);
	finish();
}

static void each_part_of_the_ledger_is_measured(void)
{
	struct ledger ledger;

	start(NULL);
	script_work(&s, 0, 1);
	run(0, FIRST_OTHER_TID, 20);
	run(0, 7, 300);
	script_sample(&s, 0, 0, "f");
	script_work(&s, 0, 4000);
	run(0, 8, 50000);
	script_loss(&s, 0, 7);
	script_work(&s, 0, 600000);
	script_sample(&s, 0, 0, "f");
	script_end(&s);
	ledger = profile_ledger(b.profile, 0);
	ASSERT_U64(ledger.idle, 1);
	ASSERT_U64(ledger.other, 20);
	ASSERT_U64(ledger.attributed, 600300);
	ASSERT_U64(ledger.unsampled, 4000);
	ASSERT_U64(ledger.lost, 50000);
	ASSERT_U64(ledger.total, 654321);
	finish();
}

static void a_total_that_the_stream_does_not_explain_is_shown(void)
{
	warning_vec cautions = { 0 };
	struct ledger ledger;

	start(NULL);
	run(0, 7, 10);
	catalog_last_run(&s.catalog)->totals[0] = 1;
	script_end(&s);
	ledger = profile_ledger(b.profile, 0);
	CU_ASSERT(!ledger_closes(&ledger));
	profile_cautions(b.profile, &cautions);
	CU_ASSERT(cautions.count && strstr(cautions.items[0], "does not close"));
	warnings_fini(&cautions);
	books_fini(&b);
	script_fini(&s);
}

static void a_filter_acts_after_subtracting(void)
{
	struct filter_options filters = { 0 };

	vec_push(&filters.tids, 7);
	vec_push(&filters.cpus, 0);
	start(&filters);
	run(0, 7, 10);
	run(0, 8, 1000);
	run(0, 7, 5);
	run(0, 0, 0);
	run(1, 7, 200);
	script_sample(&s, 1, 0, "f");
	script_end(&s);
	ASSERT_U64(CHARGED(&b, .function = NAME_UNSAMPLED), 15);
	ASSERT_U64(profile_total(b.profile, 0).value, 15);
	ASSERT_U64(b.profile->samples, 0);
	ASSERT_U64(profile_ledger(b.profile, 0).attributed, 215);
	finish();
	filter_options_fini(&filters);
}

static void block_in(int cpu, const char *stack)
{
	struct event event = script_event(&s, EVENT_SWITCH, cpu, true);

	event.stack.id = script_stack(&s, stack);
	event.context_switch.next_role = ROLE_IDLE;
	s.running[cpu] = 0;
	script_send(&s, event);
}

static void read_because(enum reading_cause cause)
{
	struct event event = script_event(&s, EVENT_READING, 0, true);

	event.cause = cause;
	script_send(&s, event);
}

static void a_sleep_lands_on_its_stack_without_its_paused_part(void)
{
	struct error err;
	size_t counter;

	script_init(&s);
	counter = catalog_counter(&s.catalog, OFF_CPU_COUNTER, &err);
	books_init(&b, &s.catalog, NULL);
	script_begin(&s, &b.tagger.sink, 1);
	run(0, 7, 1);
	block_in(0, "nap");
	s.time_ns += 99 * NS_PER_US;
	run(0, 7, 1);
	block_in(0, "forever");
	read_because(READING_PAUSE);
	s.time_ns += NS_PER_SECOND;
	read_because(READING_RESUME);
	s.time_ns += 8 * NS_PER_US;
	script_end(&s);
	ASSERT_U64(CHARGED(&b, .function = "nap", .counter = counter), 100 * NS_PER_US);
	ASSERT_U64(CHARGED(&b, .function = "forever", .counter = counter), 10 * NS_PER_US);
	finish();
}

UNIT_MAIN(TEST(a_threads_counts_keep_their_cpu_and_find_its_sample),
	  TEST(a_sample_says_nothing_of_another_domain),
	  TEST(a_trigger_keeps_its_carry_and_a_rider_goes_with_the_first),
	  TEST(a_regions_carry_waits_for_a_sample_in_that_region),
	  TEST(an_exec_leaves_the_old_programs_carry_unsampled),
	  TEST(a_reused_tid_does_not_inherit_a_carry), TEST(each_part_of_the_ledger_is_measured),
	  TEST(a_total_that_the_stream_does_not_explain_is_shown),
	  TEST(a_filter_acts_after_subtracting),
	  TEST(a_sleep_lands_on_its_stack_without_its_paused_part))
