// SPDX-License-Identifier: GPL-2.0-or-later
#include "big_machine.h"

#include <err.h>

#include "pmcsample.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/map.h"
#include "util/scope.h"

#define FIRST_PID 1000
#define CPUS_A_NODE 128
#define PROCESSES_A_VARIANT 128
#define PATH_BITS 16

static void put(struct record_ring *ring, const void *bytes, size_t size)
{
	size_t offset = ring->control->commit % ring->size, first = MIN(size, ring->size - offset);

	if (ring->control->commit + size > ring->control->consumed + ring->size)
		errx(1, "a buffer is full");
	memcpy((uint8_t *)ring->data + offset, bytes, first);
	memcpy((uint8_t *)ring->data, (const uint8_t *)bytes + first, size - first);
	ring->control->commit += size;
}

/* The one counter is the clock. */
static void put_reading(struct record_ring *ring, struct pmcsample_header header, uint32_t process,
			uint64_t time_ns)
{
	struct pmcsample_reading reading = { header, FIRST_PID + process,
					     .role = PMCSAMPLE_ROLE_TARGET };

	reading.header.tid = reading.pid;
	reading.header.time_ns = time_ns;
	put(ring, &reading, sizeof(reading));
	put(ring, &time_ns, sizeof(time_ns));
}

static void put_current(struct big_machine *machine, uint32_t cpu, uint8_t reason, uint64_t time_ns)
{
	put_reading(&machine->rings.cpus.items[cpu].ring,
		    (struct pmcsample_header){ PMCSAMPLE_RECORD_CURRENT, reason,
					       .size = PMCSAMPLE_READING_BYTES(1) },
		    machine->running.items[cpu], time_ns);
}

static void put_task(struct big_machine *machine, uint32_t cpu, uint8_t type, uint64_t time_ns)
{
	uint32_t pid = FIRST_PID + machine->running.items[cpu],
		 parent = type == PMCSAMPLE_RECORD_FORK;
	struct pmcsample_task task = { { type, PMCSAMPLE_ROLE_TARGET, sizeof(task), pid, time_ns },
				       pid,
				       parent,
				       parent,
				       .comm = "replayed" };

	put(&machine->rings.cpus.items[cpu].ring, &task, sizeof(task));
}

static uint32_t variant_of(const struct big_machine *machine, uint32_t process)
{
	return machine->lifetime_ms ? process / PROCESSES_A_VARIANT : 0;
}

static const struct program *program_of(const struct big_machine *machine, uint32_t process)
{
	return &machine->programs.items[process % machine->programs.count];
}

/* The same file, with @variant spelt out in steps that lead nowhere. */
static char *variant_path(const char *path, uint32_t variant)
{
	auto_vec byte_vec steps = { 0 };

	for (int bit = 0; variant && bit < PATH_BITS; bit++)
		vec_append(&steps, variant >> bit & 1 ? "/." : "//", 2);
	vec_push(&steps, '\0');
	return alloc_printf("%s%s", strstr(path, "/libc.so") ? (char *)steps.items : "", path);
}

static void add_mapping(struct big_machine *machine, uint32_t cpu, const struct perf_mmap2 *map,
			uint64_t time_ns)
{
	uint32_t process = machine->running.items[cpu];
	auto_free char *path = variant_path(map->path, variant_of(machine, process));
	size_t size = sizeof(*map) + (strlen(path) / sizeof(uint64_t) + 2) * sizeof(uint64_t);
	struct packet *packet = packet_new(PACKET_MAPPINGS, cpu, size);
	struct perf_mmap2 *copy = memset(packet->data, 0, size);

	*copy = *map;
	copy->header.size = size;
	copy->pid = copy->tid = FIRST_PID + process;
	memcpy(copy->path, path, strlen(path) + 1);
	packet->data[size / sizeof(uint64_t) - 1] = time_ns;
	packets_add(&machine->mappings, packet);
}

static void start_process(struct big_machine *machine, uint32_t cpu, uint64_t time_ns)
{
	const struct program *program = program_of(machine, machine->running.items[cpu]);

	put_task(machine, cpu, PMCSAMPLE_RECORD_FORK, time_ns);
	for (size_t i = 0; i < program->mappings.count; i++)
		add_mapping(machine, cpu, program->mappings.items[i], time_ns + 1);
}

void big_machine_start(struct big_machine *machine)
{
	for (uint32_t cpu = 0; cpu < machine->cpu_count; cpu++) {
		struct cpu_ring *ring = vec_add(&machine->rings.cpus);
		/* Touch it, so that all of it counts in the peak memory. */
		void *data = memset(alloc_resize(NULL, 1, BIG_BUFFER_BYTES), 1, BIG_BUFFER_BYTES);

		ring->ring = (struct record_ring){ alloc_one(struct pmcsample_control), data,
						   .size = BIG_BUFFER_BYTES };
		ring->node = cpu / CPUS_A_NODE;
		vec_push(&machine->running, machine->processes++);
		put_current(machine, cpu, PMCSAMPLE_REASON_START, 0);
		start_process(machine, cpu, 0);
	}
}

static void put_sample(struct big_machine *machine, uint32_t cpu, uint64_t ms)
{
	struct record_ring *ring = &machine->rings.cpus.items[cpu].ring;
	uint32_t process = machine->running.items[cpu];
	const struct program *program = program_of(machine, process);
	const struct sample *sample =
		&program->samples
			 .items[(hash_mix(1, process) % INT32_MAX + ms) % program->samples.count];
	const uint8_t *bytes = program->sample_bytes.items + sample->at;

	put_reading(ring, *(const struct pmcsample_header *)bytes, process,
		    ms * NS_PER_MS + 2 + hash_mix(cpu, ms << 16) % (NS_PER_MS - 2));
	put(ring, bytes + PMCSAMPLE_READING_BYTES(1), sample->size - PMCSAMPLE_READING_BYTES(1));
}

void big_machine_run(struct big_machine *machine, uint64_t from_ms, uint64_t to_ms)
{
	for (uint32_t cpu = 0; cpu < machine->cpu_count; cpu++) {
		uint64_t phase_ms = machine->lifetime_ms * cpu / machine->cpu_count;

		for (uint64_t ms = from_ms; ms < to_ms; ms++) {
			if (ms && machine->lifetime_ms && ms % machine->lifetime_ms == phase_ms) {
				put_task(machine, cpu, PMCSAMPLE_RECORD_EXIT, ms * NS_PER_MS);
				machine->running.items[cpu] = machine->processes++;
				start_process(machine, cpu, ms * NS_PER_MS);
			}
			put_sample(machine, cpu, ms);
		}
	}
}

void big_machine_stop(struct big_machine *machine, uint64_t time_ms)
{
	for (uint32_t cpu = 0; cpu < machine->cpu_count; cpu++)
		put_current(machine, cpu, PMCSAMPLE_REASON_STOP, time_ms * NS_PER_MS);
}
