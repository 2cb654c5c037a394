// SPDX-License-Identifier: GPL-2.0-or-later
#include "script.h"

#include "unit.h"

static enum role role_of(int32_t tid)
{
	return !tid ? ROLE_IDLE : tid >= FIRST_OTHER_TID ? ROLE_OTHER : ROLE_TARGET;
}

void script_init(struct script *script)
{
	static const char *const names[SCRIPT_SLOTS] = { "first", "rider", "second" };
	struct error err;

	*script = (struct script){ .time_ns = NS_PER_SECOND };
	catalog_init(&script->catalog);
	for (size_t i = 0; i < SCRIPT_SLOTS; i++) {
		catalog_counter(&script->catalog, names[i], &err);
		script->catalog.counters.items[i].period = i == 1 ? 0 : 1000;
		script->catalog.counters.items[i].nanoseconds = i == 1;
	}
}

void script_fini(struct script *script)
{
	catalog_fini(&script->catalog);
}

void script_send(struct script *script, struct event event)
{
	struct error err;

	if (sink_take(script->sink, &event, 1, &err) < 0)
		CU_assertImplementation(CU_FALSE, __LINE__, err.message, __FILE__, "", CU_FALSE);
}

struct event script_event(struct script *script, enum event_type type, int cpu, bool reads)
{
	script->time_ns += NS_PER_US;
	return (struct event){ .type = type,
			       .cpu = cpu,
			       .pid = script->running[cpu],
			       .tid = script->running[cpu],
			       .time_ns = script->time_ns,
			       .reading = reads ? script->counts[cpu] : NULL };
}

static void restate(struct script *script, int cpu, int32_t tid)
{
	struct event event;

	script->running[cpu] = tid;
	event = script_event(script, EVENT_CURRENT, cpu, true);
	event.role = role_of(tid);
	script_send(script, event);
}

void script_begin(struct script *script, struct sink *sink, int cpu_count)
{
	struct run *run = catalog_add_run(&script->catalog);

	run->slot_count = SCRIPT_SLOTS;
	run->slot_counters[1] = 1;
	run->slot_counters[2] = 2;
	run->trigger_slots = 1 << 0 | !script->second_rides << 2;
	run->start_ns = script->time_ns;
	script->sink = sink;
	script->cpu_count = cpu_count;
	memset(script->counts, 0, sizeof(script->counts));
	script_send(script, event_of(EVENT_RUN_BEGIN));
	for (int cpu = 0; cpu < cpu_count; cpu++)
		restate(script, cpu, 0);
}

void script_end(struct script *script)
{
	struct run *run = catalog_last_run(&script->catalog);

	for (int cpu = 0; cpu < script->cpu_count; cpu++) {
		struct event event = script_event(script, EVENT_READING, cpu, true);

		event.cause = READING_STOP;
		script_send(script, event);
		for (size_t slot = 0; slot < SCRIPT_SLOTS; slot++)
			run->totals[slot] += script->counts[cpu][slot];
	}
	run->finished = true;
	run->elapsed_ns = script->time_ns - run->start_ns;
	script_send(script, event_of(EVENT_RUN_END));
}

void script_work(struct script *script, int cpu, uint64_t count)
{
	for (size_t slot = 0; slot < SCRIPT_SLOTS; slot++)
		script->counts[cpu][slot] += count * (slot + 1);
}

void script_switch(struct script *script, int cpu, int32_t tid)
{
	struct event event = script_event(script, EVENT_SWITCH, cpu, true);

	event.context_switch.next_pid = event.context_switch.next_tid = script->running[cpu] = tid;
	event.context_switch.next_role = role_of(tid);
	script_send(script, event);
}

uint32_t script_stack(struct script *script, const char *stack)
{
	struct catalog *catalog = &script->catalog;
	uint32_t id = 0;

	for (; *stack; stack += *stack == ';') {
		size_t length = strcspn(stack, ";");
		uint32_t name = strings_intern_bytes(&catalog->strings, stack, length);

		id = code_stack_push(&catalog->code, id, code_named_frame(&catalog->code, 0, name));
		stack += length;
	}
	return id;
}

void script_sample(struct script *script, int cpu, uint32_t slot, const char *stack)
{
	struct event event = script_event(script, EVENT_SAMPLE, cpu, true);

	event.sample.trigger_slot = slot;
	event.stack.id = script_stack(script, stack);
	script_send(script, event);
}

void script_fork(struct script *script, int cpu, int32_t child)
{
	struct event event = script_event(script, EVENT_FORK, cpu, false);

	event.fork.parent_pid = event.fork.parent_tid = script->running[cpu];
	event.pid = event.tid = child;
	script_send(script, event);
}

void script_exec(struct script *script, int cpu, const char *program)
{
	struct event event = script_event(script, EVENT_EXEC, cpu, true);

	event.exec.comm = catalog_string(&script->catalog, program);
	script_send(script, event);
}

void script_exit(struct script *script, int cpu)
{
	struct event event;

	script_send(script, script_event(script, EVENT_EXIT, cpu, false));
	event = script_event(script, EVENT_SWITCH, cpu, true);
	event.context_switch.reason = LEAVE_DEAD;
	event.context_switch.next_role = ROLE_IDLE;
	script->running[cpu] = 0;
	script_send(script, event);
}

void script_domain(struct script *script, int cpu, const char *name)
{
	struct event event = script_event(script, EVENT_DOMAIN, cpu, false);

	event.domain = catalog_string(&script->catalog, name);
	script_send(script, event);
}

void script_region(struct script *script, int cpu, const char *name)
{
	struct event event = script_event(script, EVENT_REGION, cpu, true);

	event.region.name = catalog_string(&script->catalog, name);
	script_send(script, event);
}

void script_loss(struct script *script, int cpu, int32_t tid)
{
	struct event event = script_event(script, EVENT_LOSS, cpu, false);

	event.lost_records = 1;
	script_send(script, event);
	restate(script, cpu, tid);
}
