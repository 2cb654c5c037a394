/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_PACKET_H
#define LIVE_PACKET_H

/*
 * All that a session yields, as plain bytes. A run is a BEGIN chunk, then the others in the order
 * of their draining, then an END. A raw file is RAW_MAGIC and then runs; there, each chunk is its
 * header and its data, native-endian.
 */

#include "pmcsample.h"
#include "util/base.h"

#define RAW_MAGIC "PMCRAW\0\1"
#define RAW_MAGIC_SIZE 8
#define RAW_NAME_SIZE 256

enum chunk_kind {
	CHUNK_BEGIN = 1, /* struct run_begin */
	CHUNK_RELAY, /* whole records of include/pmcsample.h, from one CPU */
	CHUNK_MAPPINGS, /* whole perf records, from one CPU or (cpu_count) from /proc */
	CHUNK_WATERMARK, /* a uint64_t: every record up to that time has been given */
	CHUNK_INTERVAL, /* the same, and every CPU has just taken a reading */
	CHUNK_END, /* struct run_end */
};

struct packet_header {
	uint16_t kind;
	uint16_t cpu;
	uint32_t size; /* of the data: a multiple of 8 */
};

struct chunk {
	struct chunk *next; /* for whoever holds it */
	struct packet_header header;
	uint64_t data[];
};

struct run_begin {
	uint32_t arch; /* enum pmcsample_arch */
	uint32_t cpu_count; /* the highest possible CPU number, plus one */
	uint32_t counter_count;
	uint32_t session_flags; /* PMCSAMPLE_SESSION_* */
	uint32_t target; /* enum pmcsample_target */
	uint32_t target_pid; /* of a command or a process */
	uint64_t pac_mask;
	uint64_t start_ns;
	struct raw_counter {
		char name[RAW_NAME_SIZE];
		uint64_t period;
		uint32_t flags; /* PMCSAMPLE_COUNTER_* */
		uint32_t nanoseconds;
	} counters[PMCSAMPLE_MAX_COUNTERS];
};

struct run_end {
	struct pmcsample_status status;
	double operations; /* 0 when unknown */
	int32_t exit_status;
	uint8_t has_exit_status;
	uint8_t command_ended_run; /* the run ends at its exit, not at the last reading */
	uint8_t failed;
	uint8_t reserved;
};

/* The data is left for the caller to fill. Release with free(). */
struct chunk *chunk_new(enum chunk_kind kind, uint32_t cpu, size_t size);
struct chunk *chunk_of(enum chunk_kind kind, uint32_t cpu, const void *data, size_t size);

/* A copy of positions @from to @to of a ring of @ring_size bytes, a power of two. */
struct chunk *chunk_from_ring(enum chunk_kind kind, uint32_t cpu, const uint8_t *ring,
			      size_t ring_size, uint64_t from, uint64_t to);

/* A queue of chunks. A zeroed one is empty. */
struct chunks {
	struct chunk *first;
	struct chunk *last;
};

void chunks_add(struct chunks *chunks, struct chunk *chunk);

/* Remove the first chunk and return it, or NULL. */
struct chunk *chunks_take(struct chunks *chunks);
void chunks_fini(struct chunks *chunks);

#endif
