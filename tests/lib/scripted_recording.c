// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes to standard output the recording that recordings.py describes on standard input. ASCII's
 * record and unit separators end commands and their words, so that a name may hold anything else.
 */
#include <err.h>

#include "store/writer.h"
#include "util/scope.h"

#define CPU_COUNT 64
#define COMMAND_END '\x1e'
#define WORD_END "\x1f"

struct script {
	struct catalog catalog;
	struct writer *writer;
	id_vec frames;
	uint32_t slot_count;
	uint64_t time_ns;
	uint64_t readings[CPU_COUNT][MAX_SLOTS];
	int32_t cpu;
	struct {
		int32_t pid, tid;
		bool started;
	} current[CPU_COUNT];
	char *words; /* what is left of the command */
};

static const char *word(struct script *script)
{
	if (!script->words)
		errx(1, "a command is too short");
	return strsep(&script->words, WORD_END);
}

static uint64_t number(struct script *script)
{
	return strtoull(word(script), NULL, 10);
}

static uint32_t string(struct script *script)
{
	return catalog_string(&script->catalog, word(script));
}

static void send(struct script *script, struct event event, bool with_reading)
{
	struct error error;

	event.time_ns = script->time_ns;
	event.cpu = script->cpu;
	event.pid = script->current[script->cpu].pid;
	event.tid = script->current[script->cpu].tid;
	event.reading = with_reading ? script->readings[script->cpu] : NULL;
	if (sink_take(writer_sink(script->writer), &event, 1, &error) < 0)
		errx(1, "%s", error.message);
}

static void add_counter(struct script *script)
{
	struct counter *counter = vec_add(&script->catalog.counters);

	counter->name = string(script);
	counter->nanoseconds = number(script);
	counter->period = number(script);
	script->slot_count += number(script);
}

static void add_fact(struct script *script)
{
	const char *key = word(script);

	facts_set(&script->catalog.facts, key, "%s", word(script));
}

static void add_frame(struct script *script)
{
	struct code *code = &script->catalog.code;
	struct binary binary = { .path = string(script) };
	struct symbol symbol = { .start = 16 * (script->frames.count + 1) };
	struct frame frame = { .offset = symbol.start };

	binary.kind = number(script) ? BINARY_KERNEL : BINARY_FILE;
	frame.binary = symbol.binary = code_binary(code, &binary);
	symbol.name = string(script);
	symbol.file = string(script);
	frame.symbol = code_symbol(code, &symbol);
	vec_push(&script->frames, code_frame(code, &frame));
}

static void begin_run(struct script *script)
{
	struct run *run = catalog_add_run(&script->catalog);

	run->slot_count = script->slot_count;
	for (uint32_t slot = 0; slot < run->slot_count; slot++)
		run->slot_counters[slot] = slot;
	run->trigger_slots = script->catalog.counters.items[0].period != 0;
	run->start_ns = script->time_ns;
	memset(script->readings, 0, sizeof(script->readings));
	memset(script->current, 0, sizeof(script->current));
	send(script, event_of(EVENT_RUN_BEGIN), false);
}

static uint32_t read_stack(struct script *script)
{
	uint32_t stack = 0;

	while (script->words)
		stack = code_stack_push(&script->catalog.code, stack,
					script->frames.items[number(script)]);
	return stack;
}

static void switch_thread(struct script *script)
{
	struct event event = event_of(EVENT_SWITCH);
	uint32_t comm, domain, region;

	script->cpu = (int32_t)(number(script) % CPU_COUNT);
	event.context_switch.next_pid = (int32_t)number(script);
	event.context_switch.next_tid = (int32_t)number(script);
	event.context_switch.next_role = event.context_switch.next_tid ? ROLE_TARGET : ROLE_IDLE;
	comm = string(script);
	domain = string(script);
	region = string(script);
	event.stack.id = read_stack(script);
	event.context_switch.reason = event.stack.id ? LEAVE_BLOCKED : LEAVE_PREEMPTED;
	if (!script->current[script->cpu].started)
		send(script, (struct event){ EVENT_READING, .cause = READING_START }, true);
	send(script, event, true);
	script->current[script->cpu].started = true;
	script->current[script->cpu].pid = event.context_switch.next_pid;
	script->current[script->cpu].tid = event.context_switch.next_tid;
	send(script, (struct event){ EVENT_RENAME, .comm = comm }, false);
	send(script, (struct event){ EVENT_DOMAIN, .domain = domain }, false);
	if (region)
		send(script, (struct event){ EVENT_REGION, .region.name = region }, true);
}

static void take_samples(struct script *script)
{
	uint64_t count = number(script), step_ns = number(script), steps[MAX_SLOTS] = { 0 };
	struct event event = event_of(EVENT_SAMPLE);

	for (uint32_t slot = 0; slot < script->slot_count; slot++)
		steps[slot] = number(script);
	event.stack.id = read_stack(script);
	event.stack.end = END_COMPLETE;
	while (count--) {
		script->time_ns += step_ns;
		for (uint32_t slot = 0; slot < script->slot_count; slot++)
			script->readings[script->cpu][slot] += steps[slot];
		if (event.stack.id)
			send(script, event, true);
	}
}

static void tally(struct script *script)
{
	struct block_count count = { .executions = number(script) };
	uint32_t domain = catalog_string(&script->catalog, "/");

	count.block = read_stack(script);
	send(script,
	     (struct event){ EVENT_TALLY, .tally = { domain, .count = 1, .blocks = &count } },
	     false);
	catalog_last_run(&script->catalog)->has_whole_tally = true;
}

static void lose_records(struct script *script)
{
	send(script, (struct event){ EVENT_LOSS, .lost_records = 1 }, false);
	script->readings[script->cpu][0] += number(script);
	send(script, (struct event){ EVENT_READING, .cause = READING_AFTER_LOSS }, true);
	send(script, (struct event){ EVENT_CURRENT, .role = ROLE_TARGET }, false);
}

static void end_run(struct script *script)
{
	struct run *run = catalog_last_run(&script->catalog);

	for (int32_t cpu = 0; cpu < CPU_COUNT; cpu++) {
		if (!script->current[cpu].started)
			continue;
		script->cpu = cpu;
		send(script, (struct event){ EVENT_READING, .cause = READING_STOP }, true);
		for (uint32_t slot = 0; slot < run->slot_count; slot++)
			run->totals[slot] += script->readings[cpu][slot];
	}
	run->finished = true;
	run->elapsed_ns = script->time_ns - run->start_ns;
	run->failed = number(script);
	run->operations = (double)number(script);
	run->invalid_slots = number(script);
	send(script, event_of(EVENT_RUN_END), false);
}

static void obey(struct script *script)
{
	static const struct {
		const char *name;
		void (*run)(struct script *script);
	} commands[] = {
		{ "counter", add_counter },  { "fact", add_fact },
		{ "frame", add_frame },	     { "begin", begin_run },
		{ "switch", switch_thread }, { "samples", take_samples },
		{ "tally", tally },	     { "lose", lose_records },
		{ "end", end_run },
	};
	const char *name = word(script);

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(name, commands[i].name))
			commands[i].run(script);
	}
}

int main(void)
{
	struct script script = { .time_ns = NS_PER_SECOND };
	auto_free char *command = NULL;
	struct error error;
	size_t capacity = 0;
	ssize_t length;

	catalog_init(&script.catalog);
	script.writer = writer_new("-", false, &script.catalog, NULL, &error);
	if (!script.writer)
		errx(1, "%s", error.message);
	while ((length = getdelim(&command, &capacity, COMMAND_END, stdin)) > 0) {
		command[length - 1] = '\0';
		script.words = command;
		obey(&script);
	}
	if (writer_flush(script.writer, &error) < 0)
		errx(1, "%s", error.message);
	writer_free(script.writer);
	return 0;
}
