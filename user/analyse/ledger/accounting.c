// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/ledger/accounting.h"

#include "analyse/ledger/carry.h"
#include "analyse/ledger/executed.h"
#include "model/counter_name.h"
#include "util/alloc.h"
#include "util/sparse.h"

/* Where a CPU's open window began. */
struct last_reading {
	bool taken;
	bool lost; /* records have been dropped since */
	uint64_t time_ns;
	uint32_t set;
	uint32_t strobe_stack; /* if it was a STROBE */
	bool is_blank;
	uint32_t entries; /* if it was a CONTEXT */
	uint32_t borders;
	uint64_t values[MAX_SLOTS];
	uint64_t overhead[MAX_SLOTS]; /* the CPU's, as in its event */
};

struct accounting {
	struct sink sink;
	struct catalog *catalog;
	const struct filter *filter;
	struct accounting_client client;
	struct charge_batch charges;
	vec_of(struct ledger) ledgers; /* by counter */

	/* The present run. */
	uint32_t run;
	uint32_t slot_count;
	uint32_t unsampled_stack;
	sparse_of(struct last_reading) cpus;
	vec_of(struct carries) triggers; /* a run that only counts has one too, for its riders */
	uint8_t trigger_of_slot[MAX_SLOTS];
	bool has_off_cpu;
	struct off_cpu off_cpu;
	bool has_tally;
	struct executed executed;
	bool is_partial; /* it rotates or strobes */
	uint32_t latest_set;
	uint64_t turn_count;
	uint64_t turns[MAX_SETS + 1]; /* the number of each set's latest */
	uint64_t earlier_damage;
	struct {
		uint64_t at_start[MAX_SLOTS]; /* the CPUs' first readings */
		uint64_t other[MAX_SLOTS];
		uint64_t idle[MAX_SLOTS];
		uint64_t lost[MAX_SLOTS];
		uint64_t samples[MAX_SLOTS];
		uint64_t overhead[MAX_SLOTS];
		uint64_t borders;
		uint64_t target_ns;
		uint64_t set_ns[MAX_SETS + 1]; /* the target's, in each set's turns */
	} sums;
};

static void add_triggers(struct accounting *accounting, const struct run *run)
{
	const struct carries settings = {
		.catalog = accounting->catalog,
		.unsampled = { .stack = accounting->unsampled_stack, .run = accounting->run },
		.by_cpu = accounting->client.by_cpu,
		.is_sampled = run->trigger_slots,
		.charges = &accounting->charges,
	};

	for (uint32_t slot = 0; slot < run->slot_count; slot++) {
		bool rides = slot && !(run->trigger_slots >> slot & 1);
		size_t trigger = rides ? 0 : accounting->triggers.count;

		if (!rides)
			vec_push(&accounting->triggers, settings);
		accounting->trigger_of_slot[slot] = trigger;
		carries_add_slot(&accounting->triggers.items[trigger], slot);
	}
}

static void forget_triggers(struct accounting *accounting)
{
	vec_for_each(carries, &accounting->triggers)
		carries_fini(carries);
	vec_fini(&accounting->triggers);
}

static bool run_is_damaged(const struct accounting *accounting)
{
	return accounting->catalog->census.damaged_chunks != accounting->earlier_damage;
}

static void begin_tally(struct accounting *accounting)
{
	struct catalog *catalog = accounting->catalog;
	int user = catalog_find_counter(catalog, EXECUTED_USER_COUNTER);
	int kernel = catalog_find_counter(catalog, EXECUTED_KERNEL_COUNTER);

	accounting->has_tally = user >= 0 && kernel >= 0 && counter_is_tallied(catalog, user) &&
				counter_is_tallied(catalog, kernel);
	accounting->executed = (struct executed){ &catalog->code,
						  { user, kernel },
						  accounting->unsampled_stack,
						  accounting->client.by_thread,
						  .charges = &accounting->charges };
}

/* A tally spans the life of its thread, so it cannot be cut at a time, or by context. */
static bool can_select_tally(const struct accounting *accounting)
{
	return !(accounting->filter->active & (1U << FILTER_TIME | 1U << FILTER_CONTEXT));
}

static void end_tally(struct accounting *accounting, const struct run *run)
{
	struct executed *executed = &accounting->executed;

	executed_finish(executed);
	for (size_t i = 0; accounting->has_tally && i < ARRAY_SIZE(executed->counters); i++) {
		struct ledger *ledger = vec_slot(&accounting->ledgers, executed->counters[i]);

		ledger->known = true;
		ledger->invalid = !can_select_tally(accounting);
		ledger->lower_bound |= !run->has_whole_tally || run_is_damaged(accounting);
		ledger->total += executed->totals[i];
		ledger->attributed += executed->totals[i];
	}
}

static out_of_line void begin_run(struct accounting *accounting)
{
	struct catalog *catalog = accounting->catalog;
	int off_cpu_counter = catalog_find_counter(catalog, OFF_CPU_COUNTER);

	accounting->run = catalog->runs.count - 1;
	accounting->slot_count = catalog_last_run(catalog)->slot_count;
	accounting->unsampled_stack = code_named_stack(&catalog->code, NAME_UNSAMPLED);
	add_triggers(accounting, catalog_last_run(catalog));
	accounting->has_off_cpu = off_cpu_counter >= 0;
	accounting->off_cpu = (struct off_cpu){ .catalog = catalog,
						.counter = off_cpu_counter,
						.filter = accounting->filter,
						.charges = &accounting->charges,
						.by_waker = accounting->client.by_waker,
						.take_lock_wait = accounting->client.lock_wait,
						.argument = accounting->client.argument };
	begin_tally(accounting);
	accounting->is_partial = run_is_partial(catalog_last_run(catalog));
	accounting->earlier_damage = catalog->census.damaged_chunks;
	sparse_clear(&accounting->cpus);
	memset(&accounting->sums, 0, sizeof(accounting->sums));
}

static uint64_t run_total(const struct accounting *accounting, const struct run *run, uint32_t slot)
{
	uint64_t at_end = 0;

	if (run->finished && !run_is_damaged(accounting))
		return run->totals[slot];
	/* A run that was cut or damaged closes on the readings that are left. */
	vec_for_each(cpu, &accounting->cpus.used)
		at_end += cpu->values[slot];
	return at_end - accounting->sums.at_start[slot];
}

static void close_books(struct accounting *accounting, const struct run *run,
			const struct carried_counter *carried)
{
	struct ledger *ledger = vec_slot(&accounting->ledgers, carried->counter);
	uint32_t slot = carried->slot;
	uint64_t running_ns = 0;

	ledger->known = true;
	ledger->invalid |= run->invalid_slots >> slot & 1;
	ledger->lower_bound |= run->lower_bound_slots >> slot & 1;
	ledger->total += run_total(accounting, run, slot);
	ledger->attributed += carried->attributed;
	ledger->unsampled += carried->unsampled;
	ledger->other += accounting->sums.other[slot];
	ledger->idle += accounting->sums.idle[slot];
	ledger->lost += accounting->sums.lost[slot];
	ledger->samples += accounting->sums.samples[slot];
	ledger->borders += accounting->sums.borders;
	ledger->overhead += accounting->sums.overhead[slot];
	ledger->target_ns += accounting->sums.target_ns;
	for (uint32_t set = 0; run->slot_sets[slot] && set <= MAX_SETS; set++)
		running_ns += run_counts_in(run, slot, set) ? accounting->sums.set_ns[set] : 0;
	ledger->running_ns += run->slot_sets[slot] ? running_ns : accounting->sums.target_ns;
	ledger->is_rotated |= run->slot_sets[slot];
	ledger->invalid |= run->slot_sets[slot] && accounting->sums.target_ns && !running_ns;
}

static out_of_line void end_run(struct accounting *accounting)
{
	const struct run *run = catalog_last_run(accounting->catalog);

	vec_for_each(carries, &accounting->triggers) {
		carries_release_all(carries);
		vec_for_each(carried, &carries->counters)
			close_books(accounting, run, carried);
	}
	forget_triggers(accounting);
	off_cpu_finish(&accounting->off_cpu, run->end_ns);
	end_tally(accounting, run);
	accounting_flush(accounting);
	if (accounting->has_off_cpu && run->slot_count) {
		struct ledger *ledger = vec_slot(&accounting->ledgers, accounting->off_cpu.counter);

		ledger->known = true;
		ledger->total += accounting->off_cpu.total_ns;
		ledger->attributed += accounting->off_cpu.total_ns;
	}
}

/* The ledger's rule: a target carries its window, and any other goes to one of the sums. */
static void book_window(struct accounting *accounting, const struct window *window, bool is_first)
{
	uint64_t *sums;

	if (accounting->client.window && !is_first)
		accounting->client.window(accounting->client.argument, window);
	if (unlikely(is_first)) {
		sums = accounting->sums.at_start;
	} else if (unlikely(window->lost)) {
		sums = accounting->sums.lost;
	} else if (window->role != ROLE_TARGET) {
		sums = window->role == ROLE_IDLE ? accounting->sums.idle : accounting->sums.other;
	} else {
		accounting->sums.target_ns += window->end_ns - window->start_ns;
		vec_for_each(carries, &accounting->triggers)
			carries_add(carries, window);
		return;
	}
	for (uint32_t slot = 0; slot < window->slot_count; slot++)
		sums[slot] += window->values[slot];
	for (size_t i = 0; !is_first && i < accounting->triggers.count; i++)
		carries_skip(&accounting->triggers.items[i], window);
}

static out_of_line void pass_partial_window(struct accounting *accounting,
					    struct last_reading *last, struct window *window,
					    const struct event *event)
{
	window->set = last->set;
	window->turn = accounting->turns[last->set];
	if (event->type == EVENT_SAMPLE && !event->sample.trigger_slot && last->strobe_stack) {
		window->opening_stack = last->strobe_stack;
		window->closing_stack = event->stack.id;
		window->is_blank = last->is_blank;
	}
	last->strobe_stack = event->type == EVENT_STROBE ? event->stack.id : 0;
	last->is_blank = event->type == EVENT_STROBE && event->is_blank;
	if (!last->taken || window->lost || window->role != ROLE_TARGET)
		return;
	accounting->sums.set_ns[window->set] += window->end_ns - window->start_ns;
	accounting_flush(accounting);
	if (window->selected && accounting->client.partial_window)
		accounting->client.partial_window(accounting->client.argument, window);
}

/* The CPUs change one after another, so a set's turn begins on the first of them. */
static void take_turn(struct accounting *accounting, const struct event *event)
{
	sparse_slot(&accounting->cpus, event->cpu)->set = event->set;
	if (event->set && event->set != accounting->latest_set) {
		accounting->latest_set = event->set;
		accounting->turns[event->set] = ++accounting->turn_count;
	}
}

/* A window that follows a border holds the end of that reading, and the start of the next. */
static void count_overhead(struct accounting *accounting, const struct last_reading *last,
			   uint64_t *values)
{
	bool subtracts = filter_subtracts_overhead(accounting->filter);

	accounting->sums.borders += last->borders;
	for (uint32_t slot = 0; slot < accounting->slot_count; slot++) {
		uint64_t own = (last->overhead[slot] * last->borders + OVERHEAD_BORDERS / 2) /
			       OVERHEAD_BORDERS;

		own = MIN(own, values[slot]);
		accounting->sums.overhead[slot] += own;
		if (subtracts) {
			accounting->sums.other[slot] += own;
			values[slot] -= own;
		}
	}
}

static void close_window(struct accounting *accounting, const struct event *event)
{
	struct last_reading *last = sparse_slot(&accounting->cpus, event->cpu);
	uint64_t values[MAX_SLOTS];
	struct window window = { .cpu = event->cpu,
				 .thread = event->tags.running,
				 .domain = event->tags.domain,
				 .region = event->tags.region,
				 .context = event->tags.context,
				 .entries = last->entries,
				 .borders = last->borders,
				 .role = event->tags.role,
				 .lost = last->lost,
				 .selected = event->tags.selected,
				 .start_ns = last->time_ns,
				 .end_ns = event->time_ns,
				 .slot_count = accounting->slot_count,
				 .values = values };

	for (uint32_t slot = 0; slot < window.slot_count; slot++) {
		uint64_t before = last->values[slot];

		last->values[slot] = MAX(event->reading[slot], before);
		values[slot] = last->values[slot] - before;
	}
	if (last->borders && window.role == ROLE_TARGET && !window.lost)
		count_overhead(accounting, last, values);
	if (unlikely(accounting->is_partial))
		pass_partial_window(accounting, last, &window, event);
	book_window(accounting, &window, !last->taken);
	last->taken = true;
	last->lost = false;
	last->entries = event->type == EVENT_CONTEXT ? event->context.entries : 0;
	last->borders = event->type == EVENT_CONTEXT ? event->context.borders : 0;
	last->time_ns = event->time_ns;
}

static struct owner event_owner(const struct accounting *accounting, const struct event *event)
{
	return (struct owner){ .stack = event->stack.id,
			       .thread = event->tags.thread,
			       .cpu = accounting->client.by_cpu ? event->cpu : CPU_UNKNOWN,
			       .domain = event->tags.domain,
			       .region = event->tags.region,
			       .run = accounting->run,
			       .context = event->tags.context };
}

static void charge_sample(struct accounting *accounting, const struct event *event)
{
	struct owner owner = event_owner(accounting, event);

	if (unlikely(!owner.stack))
		owner.stack = code_named_stack(&accounting->catalog->code, NAME_UNKNOWN);
	if (event->reading) {
		size_t trigger = accounting->trigger_of_slot[event->sample.trigger_slot];

		accounting->sums.samples[event->sample.trigger_slot]++;
		carries_sample(&accounting->triggers.items[trigger], &owner, event->cpu,
			       event->tags.selected);
	} else if (event->tags.selected) {
		/* An imported sample brings its own values. */
		struct charge *charge =
			charges_next(&accounting->charges, &owner, event->sample.value_count);

		for (uint32_t i = 0; i < charge->value_count; i++)
			charge->values[i] = event->sample.values[i];
		charge->is_sample = charge->is_hit = true;
		charges_commit(&accounting->charges);
	}
}

static void charge_entry(struct accounting *accounting, const struct event *event)
{
	struct owner owner = event_owner(accounting, event);
	struct filter_subject subject = { event->tags.thread, event->cpu,     event->tags.domain,
					  event->region.name, event->time_ns, ANY_CONTEXT };

	/* A mark made during a pause, or on a CPU that is not measured, has no counts to go with. */
	if (!event->region.name || event->region.restated || !event->reading ||
	    event->tags.role != ROLE_TARGET || !filter_selects(accounting->filter, &subject))
		return;
	owner.stack = accounting->unsampled_stack;
	owner.region = event->region.name;
	charges_next(&accounting->charges, &owner, 0)->is_entry = true;
	charges_commit(&accounting->charges);
}

static out_of_line void charge_tally(struct accounting *accounting, const struct event *event)
{
	if (accounting->has_tally && can_select_tally(accounting))
		executed_add(&accounting->executed, event, event_owner(accounting, event));
}

static bool ends_thread(const struct accounting *accounting, const struct event *event)
{
	/* A thread runs on after its exit, until its last switch. */
	return event->type == EVENT_EXEC || event->type == EVENT_EXIT ||
	       (event->type == EVENT_SWITCH &&
		accounting->catalog->threads.items[event->tags.thread].ended);
}

static int take(struct sink *sink, struct event *events, size_t count,
		struct error *err maybe_unused)
{
	struct accounting *accounting = container_of(sink, struct accounting, sink);

	for_each_event(event, events, count) {
		if (unlikely(event->type == EVENT_LOSS) && event->cpu != CPU_UNKNOWN) {
			sparse_slot(&accounting->cpus, event->cpu)->lost = true;
			sparse_slot(&accounting->cpus, event->cpu)->set = 0;
			vec_for_each(carries, &accounting->triggers)
				carries_release_all(carries);
		}
		if (event->reading && event->cpu != CPU_UNKNOWN)
			close_window(accounting, event);

		if (event->type == EVENT_SAMPLE)
			charge_sample(accounting, event);
		else if (event->type == EVENT_REGION)
			charge_entry(accounting, event);
		else if (event->type == EVENT_RUN_BEGIN)
			begin_run(accounting);
		else if (event->type == EVENT_RUN_END)
			end_run(accounting);
		else if (event->type == EVENT_TALLY)
			charge_tally(accounting, event);
		else if (event->type == EVENT_TURN && event->cpu != CPU_UNKNOWN)
			take_turn(accounting, event);
		else if (event->type == EVENT_OVERHEAD && event->cpu != CPU_UNKNOWN)
			memcpy(sparse_slot(&accounting->cpus, event->cpu)->overhead,
			       event->overhead, accounting->slot_count * sizeof(*event->overhead));
		else if (ends_thread(accounting, event))
			vec_for_each(carries, &accounting->triggers)
				carries_release_thread(carries, event->tags.thread);

		if (accounting->has_off_cpu && event->type != EVENT_CONTEXT) {
			struct owner owner = event_owner(accounting, event);

			off_cpu_follow(&accounting->off_cpu, event, &owner);
		}
	}
	return 0;
}

struct accounting *accounting_new(struct catalog *catalog, const struct filter *filter,
				  const struct accounting_client *client)
{
	struct accounting *accounting = alloc_one(struct accounting);

	accounting->sink.take = take;
	accounting->catalog = catalog;
	accounting->filter = filter;
	accounting->client = *client;
	accounting->charges.take = client->charge;
	accounting->charges.argument = client->argument;
	return accounting;
}

void accounting_free(struct accounting *accounting)
{
	if (!accounting)
		return;
	forget_triggers(accounting);
	off_cpu_finish(&accounting->off_cpu, TIME_UNKNOWN);
	executed_fini(&accounting->executed);
	sparse_fini(&accounting->cpus);
	vec_fini(&accounting->ledgers);
	vec_fini(&accounting->charges.values);
	free(accounting);
}

struct sink *accounting_sink(struct accounting *accounting)
{
	return &accounting->sink;
}

void accounting_flush(struct accounting *accounting)
{
	charges_flush(&accounting->charges);
}

struct ledger accounting_ledger(const struct accounting *accounting, uint32_t counter)
{
	return counter < accounting->ledgers.count ? accounting->ledgers.items[counter] :
						     (struct ledger){ 0 };
}
