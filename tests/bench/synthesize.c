// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes a recording of a made-up load: "synthesize FILE SAMPLES THREADS MAPPINGS PROCESSES".
 *
 * The processes live one after another, each with that many threads and mappings. Samples come
 * from 8 CPUs at 1 kHz each, with two counters. Every tenth follows a context switch. Their call
 * chains are 10,000 paths of 12 frames, and their leaves are in 5,000 functions.
 */

#include <err.h>
#include <stdio.h>

#include "stages.h"
#include "util/parse.h"

#define CPUS 8
#define PERIOD 1000000
#define SAMPLES_A_SWITCH 10
#define FUNCTIONS 5000
#define DEPTH 12
#define PATHS 10000
#define MAPPING_SIZE (1ULL << 20)
#define FIRST_TID 100

struct load {
	struct stages stages;
	uint64_t samples, threads, mappings, processes;
	uint64_t time_ns, random;
	uint64_t readings[CPUS][2];
	int32_t pid, tids[CPUS];
};

static uint64_t random_below(struct load *load, uint64_t limit)
{
	load->random = load->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return (load->random >> 33) % limit;
}

static struct event event_on(struct load *load, enum event_type type, int32_t cpu)
{
	struct event event = event_of(type);

	event.cpu = cpu;
	event.pid = load->tids[cpu] ? load->pid : 0;
	event.tid = load->tids[cpu];
	event.time_ns = load->time_ns;
	return event;
}

static void send(struct load *load, struct event *event)
{
	struct stages *stages = &load->stages;

	stages_check(stages, sink_take(stack_stage_sink(stages->stacks), event, 1, &stages->error));
}

static void send_with_reading(struct load *load, struct event *event, uint64_t mean)
{
	for (int slot = 0; slot < 2 && mean; slot++)
		load->readings[event->cpu][slot] += mean / 2 + random_below(load, mean);
	event->reading = load->readings[event->cpu];
	send(load, event);
}

static void read_all(struct load *load, enum reading_cause cause)
{
	for (int32_t cpu = 0; cpu < CPUS; cpu++) {
		struct event event = event_on(load, EVENT_READING, cpu);

		event.cause = cause;
		send_with_reading(load, &event, 0);
	}
}

static void switch_to(struct load *load, int32_t cpu, int32_t tid, enum leave_reason reason)
{
	struct event event = event_on(load, EVENT_SWITCH, cpu);

	event.context_switch.next_pid = tid ? load->pid : 0;
	event.context_switch.next_tid = load->tids[cpu] = tid;
	event.context_switch.next_role = tid ? ROLE_TARGET : ROLE_IDLE;
	event.context_switch.reason = reason;
	send_with_reading(load, &event, PERIOD / 10);
}

/* Paths share their outer frames, as a program's do. Low numbers are the hot ones. */
static void send_sample(struct load *load, int32_t cpu)
{
	uint64_t path = random_below(load, 1 + random_below(load, PATHS)), chain[DEPTH];
	struct raw_stack raw = { .user_chain = chain, .user_depth = DEPTH };
	struct event event = event_on(load, EVENT_SAMPLE, cpu);

	for (unsigned int i = 0; i < DEPTH; i++) {
		uint64_t function = hash_mix(i, path >> i) % FUNCTIONS;

		chain[i] = (1 + function % load->mappings) * MAPPING_SIZE + 16 * function + 8;
	}
	event.stack = (struct call_stack){ .raw = &raw, .pc = chain[0] };
	send_with_reading(load, &event, PERIOD);
}

static void fork_threads(struct load *load)
{
	for (uint64_t thread = 0; thread < load->threads; thread++) {
		struct event event = event_on(load, EVENT_FORK, 0);

		event.pid = load->pid;
		event.tid = load->pid + (int32_t)thread;
		event.fork.parent_pid = event.fork.parent_tid = thread ? load->pid : 1;
		send(load, &event);
	}
}

/* As in a kernel, each thread exits on a CPU, and then leaves it for good. */
static void exit_threads(struct load *load)
{
	for (uint64_t thread = 0; thread < load->threads; thread++) {
		int32_t cpu = (int32_t)(thread % CPUS), tid = load->pid + (int32_t)thread;
		struct event event;

		if (load->tids[cpu] != tid)
			switch_to(load, cpu, tid, LEAVE_PREEMPTED);
		event = event_on(load, EVENT_EXIT, cpu);
		send(load, &event);
		switch_to(load, cpu, 0, LEAVE_DEAD);
	}
}

static void map_all(struct load *load)
{
	for (uint64_t number = 0; number < load->mappings; number++) {
		struct event event = event_on(load, EVENT_MAP, 0);
		uint64_t start = (load->mappings - number) * MAPPING_SIZE;
		char path[64];

		snprintf(path, sizeof(path), "/absent/lib%llu.so", (unsigned long long)number);
		event.pid = event.tid = load->pid;
		event.map = (struct mapping){ start, start + MAPPING_SIZE, .path = path };
		send(load, &event);
	}
}

static void run_process(struct load *load)
{
	uint64_t threads_a_cpu = MAX(load->threads / CPUS, 1);

	fork_threads(load);
	map_all(load);
	for (uint64_t number = 0; number < load->samples / load->processes; number++) {
		int32_t cpu = (int32_t)(number % MIN(CPUS, load->threads));

		load->time_ns += NS_PER_MS / CPUS / 2 + random_below(load, NS_PER_MS / CPUS);
		if (!load->tids[cpu] || !random_below(load, SAMPLES_A_SWITCH))
			switch_to(load, cpu,
				  load->pid + cpu +
					  CPUS * (int32_t)random_below(load, threads_a_cpu),
				  LEAVE_PREEMPTED);
		send_sample(load, cpu);
		stages_tick(&load->stages, load->time_ns);
	}
	exit_threads(load);
}

static void run_all(struct load *load)
{
	struct event begin = event_of(EVENT_RUN_BEGIN), end = event_of(EVENT_RUN_END);
	struct catalog *catalog = &load->stages.catalog;
	struct run *run = catalog_add_run(catalog);

	catalog->code.arch = ARCH_X86_64;
	run->slot_counters[0] = catalog_counter(catalog, "cycles", &load->stages.error);
	run->slot_counters[1] = catalog_counter(catalog, "instructions", &load->stages.error);
	catalog->counters.items[0].period = PERIOD;
	run->slot_count = 2;
	run->trigger_slots = 1;
	send(load, &begin);
	read_all(load, READING_START);
	for (uint64_t process = 0; process < load->processes; process++) {
		load->pid = (int32_t)(FIRST_TID + process * load->threads);
		run_process(load);
	}
	read_all(load, READING_STOP);
	for (int cpu = 0; cpu < CPUS; cpu++) {
		run->totals[0] += load->readings[cpu][0];
		run->totals[1] += load->readings[cpu][1];
	}
	run->finished = true;
	send(load, &end);
}

int main(int argc, char **argv)
{
	static struct load load;

	if (argc != 6 || !parse_u64(argv[2], &load.samples) || !parse_u64(argv[3], &load.threads) ||
	    !parse_u64(argv[4], &load.mappings) || !parse_u64(argv[5], &load.processes) ||
	    !load.threads || !load.mappings || !load.processes)
		errx(2, "usage: synthesize FILE SAMPLES THREADS MAPPINGS PROCESSES");
	stages_open(&load.stages, argv[1]);
	run_all(&load);
	stages_close(&load.stages);
	return 0;
}
