// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/ledger/accounting.h"

#include "analyse/ledger/carry.h"
#include "analyse/ledger/off_cpu.h"
#include "util/alloc.h"

struct cpu_state {
	bool started;
	bool lost;
	uint64_t time_ns;
	uint64_t first[MAX_SLOTS];
	uint64_t last[MAX_SLOTS];
};

struct accounting {
	struct sink sink;
	struct catalog *catalog;
	const struct filter *filter;
	struct accounting_client client;
	vec_of(struct ledger) ledgers; /* by counter */

	/* The present run. */
	vec_of(struct cpu_state) cpus;
	struct carries carries;
	bool has_off_cpu;
	struct off_cpu off_cpu;
	uint64_t earlier_damage;
	uint64_t other[MAX_SLOTS];
	uint64_t idle[MAX_SLOTS];
	uint64_t lost[MAX_SLOTS];
};

static void begin_run(struct accounting *accounting)
{
	struct catalog *catalog = accounting->catalog;
	const struct accounting_client *client = &accounting->client;
	int off_cpu_counter = catalog_find_counter(catalog, OFF_CPU_COUNTER);

	accounting->carries = (struct carries){
		.run = *catalog_last_run(catalog),
		.unsampled = { .stack = code_named_stack(&catalog->code, NAME_UNSAMPLED),
			       .run = catalog->runs.count - 1 },
		.by_cpu = client->by_cpu,
		.take = client->charge,
		.argument = client->argument,
	};
	accounting->has_off_cpu = off_cpu_counter >= 0;
	accounting->off_cpu = (struct off_cpu){ .counter = off_cpu_counter,
						.filter = accounting->filter,
						.take = client->charge,
						.argument = client->argument };
	accounting->earlier_damage = catalog->census.damaged_chunks;
	accounting->cpus.count = 0;
	for (size_t slot = 0; slot < MAX_SLOTS; slot++)
		accounting->other[slot] = accounting->idle[slot] = accounting->lost[slot] = 0;
}

static uint64_t run_total(const struct accounting *accounting, const struct run *run, uint32_t slot)
{
	uint64_t total = 0;

	if (run->finished &&
	    accounting->catalog->census.damaged_chunks == accounting->earlier_damage)
		return run->totals[slot];
	/* A run that was cut or damaged closes on the readings that are left. */
	vec_for_each(cpu, &accounting->cpus)
		total += cpu->last[slot] - cpu->first[slot];
	return total;
}

static void end_run(struct accounting *accounting)
{
	const struct run *run = catalog_last_run(accounting->catalog);
	struct ledger *ledger;

	carries_release_all(&accounting->carries);
	carries_fini(&accounting->carries);
	off_cpu_finish(&accounting->off_cpu, run->end_ns);
	for (uint32_t slot = 0; slot < run->slot_count; slot++) {
		ledger = vec_slot(&accounting->ledgers, run->slot_counters[slot]);
		ledger->known = true;
		ledger->invalid |= run->invalid_slots >> slot & 1;
		ledger->lower_bound |= run->lower_bound_slots >> slot & 1;
		ledger->total += run_total(accounting, run, slot);
		ledger->attributed += accounting->carries.attributed[slot];
		ledger->unsampled += accounting->carries.released[slot];
		ledger->other += accounting->other[slot];
		ledger->idle += accounting->idle[slot];
		ledger->lost += accounting->lost[slot];
	}
	if (accounting->has_off_cpu && run->slot_count) {
		ledger = vec_slot(&accounting->ledgers, accounting->off_cpu.counter);
		ledger->known = true;
		ledger->total += accounting->off_cpu.total_ns;
		ledger->attributed += accounting->off_cpu.total_ns;
	}
}

static void book_window(struct accounting *accounting, const struct window *window)
{
	uint64_t *books = window->role == ROLE_IDLE ? accounting->idle : accounting->other;

	if (accounting->client.window)
		accounting->client.window(accounting->client.argument, window);
	if (window->lost) {
		books = accounting->lost;
	} else if (window->role == ROLE_TARGET) {
		carries_add(&accounting->carries, window);
		return;
	}
	for (uint32_t slot = 0; slot < accounting->carries.run.slot_count; slot++)
		books[slot] += window->values[slot];
}

/* What @slot has counted since the CPU's last reading. */
static uint64_t advance(struct cpu_state *cpu, const struct event *event, uint32_t slot)
{
	uint64_t before = cpu->last[slot];

	cpu->last[slot] = MAX(event->reading[slot], before);
	return cpu->last[slot] - before;
}

static void close_window(struct accounting *accounting, const struct event *event)
{
	struct cpu_state *cpu = vec_slot(&accounting->cpus, event->cpu);
	uint32_t slot_count = accounting->carries.run.slot_count;
	struct window window = { .cpu = event->cpu,
				 .thread = event->tags.running,
				 .domain = event->tags.domain,
				 .region = event->tags.region,
				 .role = event->tags.role,
				 .lost = cpu->lost,
				 .selected = event->tags.selected,
				 .start_ns = cpu->time_ns,
				 .end_ns = event->time_ns };

	for (uint32_t slot = 0; slot < slot_count; slot++)
		window.values[slot] = advance(cpu, event, slot);
	if (likely(cpu->started))
		book_window(accounting, &window);
	else
		memcpy(cpu->first, cpu->last, sizeof(cpu->first));
	cpu->started = true;
	cpu->lost = false;
	cpu->time_ns = event->time_ns;
}

static struct owner event_owner(const struct accounting *accounting, const struct event *event)
{
	return (struct owner){ .stack = event->stack.id,
			       .thread = event->tags.thread,
			       .cpu = accounting->client.by_cpu ? event->cpu : CPU_UNKNOWN,
			       .domain = event->tags.domain,
			       .region = event->tags.region,
			       .run = accounting->carries.unsampled.run };
}

static void charge_sample(struct accounting *accounting, const struct event *event)
{
	struct charge charge = { .owner = event_owner(accounting, event),
				 .values = event->sample.values,
				 .value_count = event->sample.value_count,
				 .is_sample = true,
				 .is_hit = true };

	if (unlikely(!charge.owner.stack))
		charge.owner.stack = code_named_stack(&accounting->catalog->code, NAME_UNKNOWN);
	if (event->reading)
		carries_take(&accounting->carries, &charge.owner, event->sample.trigger_slot,
			     event->tags.selected);
	else if (event->tags.selected && accounting->client.charge)
		accounting->client.charge(accounting->client.argument, &charge);
}

static void charge_entry(struct accounting *accounting, const struct event *event)
{
	struct charge charge = { .owner = event_owner(accounting, event), .is_entry = true };
	struct filter_subject subject = { event->tags.thread, event->cpu, event->tags.domain,
					  event->region.name, event->time_ns };

	/* A mark made during a pause, or on a CPU that is not measured, has no counts to go with. */
	if (!event->region.name || event->region.restated || !event->reading ||
	    event->tags.role != ROLE_TARGET)
		return;
	charge.owner.stack = accounting->carries.unsampled.stack;
	charge.owner.region = event->region.name;
	if (accounting->client.charge && filter_selects(accounting->filter, &subject))
		accounting->client.charge(accounting->client.argument, &charge);
}

/* Most samples: a target runs on from its last one, and takes just the window that it closes. */
static bool charge_at_once(struct accounting *accounting, const struct event *event)
{
	struct carries *carries = &accounting->carries;
	struct sample_value values[MAX_SLOTS];
	struct cpu_state *cpu;
	struct charge charge;

	if (!event->reading || (size_t)event->cpu >= accounting->cpus.count || !event->stack.id ||
	    carries->run.trigger_slots != 1 || event->sample.trigger_slot ||
	    event->tags.role != ROLE_TARGET || event->tags.running != event->tags.thread ||
	    accounting->client.window || carries_may_hold(carries, event->tags.thread))
		return false;
	cpu = &accounting->cpus.items[event->cpu];
	if (!cpu->started || cpu->lost)
		return false;
	for (uint32_t slot = 0; slot < carries->run.slot_count; slot++) {
		values[slot].counter = carries->run.slot_counters[slot];
		values[slot].value = advance(cpu, event, slot);
		carries->attributed[slot] += values[slot].value;
	}
	cpu->time_ns = event->time_ns;
	charge = (struct charge){ event_owner(accounting, event), values, carries->run.slot_count,
				  .is_sample = true, .is_hit = true };
	if (event->tags.selected && accounting->client.charge)
		accounting->client.charge(accounting->client.argument, &charge);
	return true;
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
		if (event->type == EVENT_SAMPLE && charge_at_once(accounting, event))
			continue;
		if (unlikely(event->type == EVENT_LOSS) && event->cpu != CPU_UNKNOWN) {
			vec_slot(&accounting->cpus, event->cpu)->lost = true;
			carries_release_all(&accounting->carries);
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
		else if (ends_thread(accounting, event))
			carries_release_thread(&accounting->carries, event->tags.thread);

		if (accounting->has_off_cpu) {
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
	return accounting;
}

void accounting_free(struct accounting *accounting)
{
	if (!accounting)
		return;
	carries_fini(&accounting->carries);
	off_cpu_finish(&accounting->off_cpu, TIME_UNKNOWN);
	vec_fini(&accounting->cpus);
	vec_fini(&accounting->ledgers);
	free(accounting);
}

struct sink *accounting_sink(struct accounting *accounting)
{
	return &accounting->sink;
}

struct ledger accounting_ledger(const struct accounting *accounting, uint32_t counter)
{
	return counter < accounting->ledgers.count ? accounting->ledgers.items[counter] :
						     (struct ledger){ 0 };
}
