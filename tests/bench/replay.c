// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Replays real samples as a large machine would yield them: "replay FILE CPUS SECONDS RAW...".
 *
 * From each raw file ("record --save-raw", one counter) it takes the samples and mappings of the
 * busiest process. Each CPU runs a process of its own, and goes through one file's samples at
 * 1 kHz, from a place of its own. The samples are copied into packets, as draining copies them, for
 * the worker thread of "record". It prints the seconds that each thread took.
 */

#include <err.h>
#include <stdio.h>

#include "live/perf_records.h"
#include "live/worker.h"
#include "pmcsample.h"
#include "stages.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/parse.h"

#define ROUND_MS 10
#define MAX_BACKLOG (32U << 20)
#define FIRST_PID 1000

struct sample {
	uint32_t pid;
	size_t at; /* in the program's sample_bytes: a SAMPLE record, then its STACK records */
	size_t size;
};

struct program {
	byte_vec file;
	byte_vec sample_bytes;
	vec_of(struct sample) samples;
	vec_of(const struct perf_mmap2 *) mappings;
	uint32_t pid;
};

struct replay {
	struct stages stages;
	struct run_begin begin;
	struct raw_counter counters[PMCSAMPLE_MAX_COUNTERS]; /* with @begin, a PACKET_BEGIN */
	vec_of(struct program) programs;
	struct worker *worker;
	struct packets packets;
};

static void take_samples(struct program *program, const uint8_t *at, const uint8_t *end)
{
	for (const struct pmcsample_header *header; at < end; at += header->size) {
		header = (const void *)at;
		if (header->type == PMCSAMPLE_RECORD_SAMPLE)
			vec_push(&program->samples,
				 (struct sample){ ((const struct pmcsample_reading *)at)->pid,
						  program->sample_bytes.count, 0 });
		else if (header->type != PMCSAMPLE_RECORD_STACK)
			continue;
		vec_append(&program->sample_bytes, at, header->size);
		vec_last(&program->samples)->size += header->size;
	}
}

static void take_mappings(struct program *program, const uint8_t *at, const uint8_t *end)
{
	for (const struct perf_mmap2 *map; at < end; at += map->header.size) {
		map = (const void *)at;
		if (map->header.type == PERF_RECORD_MMAP2)
			vec_push(&program->mappings, map);
	}
}

/* It has most of the samples, so the middle one is its. */
static void keep_busiest_process(struct program *program)
{
	size_t kept = 0;

	program->pid = program->samples.items[program->samples.count / 2].pid;
	vec_for_each(sample, &program->samples) {
		if (sample->pid == program->pid)
			program->samples.items[kept++] = *sample;
	}
	program->samples.count = kept;
}

static void load_program(struct replay *replay, const char *path)
{
	struct program *program = vec_add(&replay->programs);
	const struct packet_header *header;

	if (file_read_all(path, SIZE_MAX / 2, &program->file) < 0)
		err(1, "%s", path);
	for (size_t at = RAW_MAGIC_SIZE; at < program->file.count;
	     at += sizeof(*header) + header->size) {
		const uint8_t *data = program->file.items + at + sizeof(*header);

		header = (const void *)(program->file.items + at);
		if (header->kind == PACKET_BEGIN)
			memcpy((char *)replay + offsetof(struct replay, begin), data,
			       BEGIN_BYTES(PMCSAMPLE_MAX_COUNTERS));
		else if (header->kind == PACKET_RECORDS)
			take_samples(program, data, data + header->size);
		else if (header->kind == PACKET_MAPPINGS)
			take_mappings(program, data, data + header->size);
	}
	if (!program->samples.count || replay->begin.counter_count != 1)
		errx(1, "%s must have samples of one counter", path);
	keep_busiest_process(program);
}

static const struct program *program_of(const struct replay *replay, uint32_t cpu)
{
	return &replay->programs.items[cpu % replay->programs.count];
}

static void add_mappings(struct replay *replay, uint32_t cpu)
{
	const struct program *program = program_of(replay, cpu);

	for (size_t i = 0; i < program->mappings.count; i++) {
		const struct perf_mmap2 *map = program->mappings.items[i];
		struct perf_mmap2 *copy;
		struct packet *packet;

		if (map->pid != program->pid)
			continue;
		packet = packet_of(PACKET_MAPPINGS, cpu, map, map->header.size);
		copy = (void *)packet->data;
		copy->pid = copy->tid = FIRST_PID + cpu;
		packet->data[map->header.size / sizeof(uint64_t) - 1] = 1; /* its time */
		packets_add(&replay->packets, packet);
	}
}

/* The one counter is the clock. */
static void stamp(struct pmcsample_reading *reading, uint32_t cpu, uint64_t time_ns)
{
	reading->header.tid = reading->pid = FIRST_PID + cpu;
	reading->header.time_ns = reading->values[0] = time_ns;
	reading->role = PMCSAMPLE_ROLE_TARGET;
}

static void add_reading(struct replay *replay, uint32_t cpu, uint8_t reason, uint64_t time_ns)
{
	struct packet *packet = packet_new(PACKET_RECORDS, cpu, PMCSAMPLE_READING_BYTES(1));
	struct pmcsample_reading *reading = (void *)packet->data;

	*reading = (struct pmcsample_reading){ .header = { PMCSAMPLE_RECORD_CURRENT, reason,
							   PMCSAMPLE_READING_BYTES(1) } };
	stamp(reading, cpu, time_ns);
	packets_add(&replay->packets, packet);
}

static void add_round(struct replay *replay, uint32_t cpu, uint64_t first_ms)
{
	const struct program *program = program_of(replay, cpu);
	uint64_t start = program->samples.count * cpu / replay->begin.cpu_count + first_ms;
	const struct sample *samples[ROUND_MS];
	struct packet *packet;
	size_t size = 0;
	uint8_t *at;

	for (int i = 0; i < ROUND_MS; i++) {
		samples[i] = &program->samples.items[(start + i) % program->samples.count];
		size += samples[i]->size;
	}
	packet = packet_new(PACKET_RECORDS, cpu, size);
	at = (uint8_t *)packet->data;
	for (int i = 0; i < ROUND_MS; i++) {
		uint64_t ms = first_ms + i;

		memcpy(at, program->sample_bytes.items + samples[i]->at, samples[i]->size);
		stamp((void *)at, cpu,
		      ms * NS_PER_MS + 2 + hash_mix(cpu, ms << 16) % (NS_PER_MS - 2));
		at += samples[i]->size;
	}
	packets_add(&replay->packets, packet);
}

static void send_round(struct replay *replay, uint64_t end_ns)
{
	packets_add(&replay->packets, packet_of(PACKET_WATERMARK, 0, &end_ns, sizeof(end_ns)));
	worker_send(replay->worker, &replay->packets);
	while (worker_backlog(replay->worker) > MAX_BACKLOG)
		usleep(500);
}

static void feed(struct replay *replay, uint64_t length_ms)
{
	uint32_t cpus = replay->begin.cpu_count;
	struct {
		struct pmcsample_status status;
		struct run_end end;
	} end = { .status = { .stop_ns = length_ms * NS_PER_MS,
			      .totals = { cpus * length_ms * NS_PER_MS } } };

	packets_add(&replay->packets,
		    packet_of(PACKET_BEGIN, 0, (char *)replay + offsetof(struct replay, begin),
			      BEGIN_BYTES(PMCSAMPLE_MAX_COUNTERS)));
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		add_reading(replay, cpu, PMCSAMPLE_REASON_START, 0);
		add_mappings(replay, cpu);
	}
	for (uint64_t ms = 0; ms < length_ms; ms += ROUND_MS) {
		for (uint32_t cpu = 0; cpu < cpus; cpu++)
			add_round(replay, cpu, ms);
		send_round(replay, (ms + ROUND_MS) * NS_PER_MS - 1);
	}
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		add_reading(replay, cpu, PMCSAMPLE_REASON_STOP, end.status.stop_ns);
	packets_add(&replay->packets, packet_of(PACKET_END, 0, &end, sizeof(end)));
	worker_send(replay->worker, &replay->packets);
}

static int tick(void *stages, const struct progress *progress, maybe_unused struct error *error)
{
	if (!progress->ended)
		stages_tick(stages, progress->elapsed_ns);
	return 0;
}

static double seconds_of(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / NS_PER_SECOND;
}

static void measure(struct replay *replay, uint64_t length_ms)
{
	struct stages *stages = &replay->stages;
	struct capture_client client = { stack_stage_sink(stages->stacks), tick,
					 .argument = stages };
	struct worker_options options = { &stages->catalog, &client, .raw_fd = -1 };
	double elapsed = seconds_of(CLOCK_MONOTONIC), all = seconds_of(CLOCK_PROCESS_CPUTIME_ID);
	double draining = seconds_of(CLOCK_THREAD_CPUTIME_ID);

	replay->worker = worker_start(backend_choose(BACKEND_MODULE), &options, &stages->error);
	stages_check(stages, replay->worker ? 0 : -1);
	feed(replay, length_ms);
	stages_check(stages, worker_finish(replay->worker, &stages->error));
	draining = seconds_of(CLOCK_THREAD_CPUTIME_ID) - draining;
	printf("{\"draining\": %f, \"working\": %f, \"elapsed\": %f}\n", draining,
	       seconds_of(CLOCK_PROCESS_CPUTIME_ID) - all - draining,
	       seconds_of(CLOCK_MONOTONIC) - elapsed);
}

int main(int argc, char **argv)
{
	static struct replay replay;
	uint64_t cpus, seconds;

	if (argc < 5 || !parse_u64(argv[2], &cpus) || !parse_u64(argv[3], &seconds) || !cpus ||
	    cpus > MAX_CPUS)
		errx(2, "usage: replay FILE CPUS SECONDS RAW...");
	for (int i = 4; i < argc; i++)
		load_program(&replay, argv[i]);
	replay.begin.cpu_count = cpus;
	replay.begin.target = TARGET_ALL;
	replay.begin.start_ns = 0;
	stages_open(&replay.stages, argv[1]);
	measure(&replay, seconds * 1000);
	stages_close(&replay.stages);
	return 0;
}
