/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_PACKET_H
#define LIVE_PACKET_H

/*
 * All that a session yields, as plain bytes. A run is a BEGIN packet, then the others in the order
 * of their draining, then an END. A raw file is its backend's magic and then runs; there, each
 * packet is its header and its data, native-endian. So no value or layout here may change.
 */

#include "util/error.h"

#define RAW_MAGIC_SIZE 8
#define RAW_NAME_SIZE 256
#define RAW_MAX_SETS 16

enum packet_kind {
	PACKET_BEGIN =
		1, /* struct run_begin, then a raw_counter for each, and perhaps spare ones */
	PACKET_RECORDS, /* whole records in the backend's format, from one CPU; or, as CPU cpu_count, of the tally or of sleepers */
	PACKET_MAPPINGS, /* whole perf records, of one CPU; or of /proc, as CPU cpu_count */
	PACKET_WATERMARK, /* a uint64_t: every record up to that time has been given */
	PACKET_INTERVAL, /* the same, and every CPU has just taken a reading */
	PACKET_END, /* the backend's totals, then struct run_end */
	PACKET_SAMPLES, /* as RECORDS, from a second buffer of that CPU */
	PACKET_METERS = 16, /* struct raw_meter, for each meter of the run */
	PACKET_TARGETS, /* a uint64_t for each pid of a TARGET_PROCESS but the first */
};

struct packet_header {
	uint16_t kind;
	uint16_t cpu;
	uint32_t size; /* of the data: a multiple of 8 */
};

struct packet {
	struct packet *next; /* for whoever holds it */
	struct packet_header header;
	uint64_t data[];
};

/* The collector itself is never a target. */
enum target_kind {
	TARGET_ALL,
	TARGET_COMMAND, /* from its exec, with its descendants */
	TARGET_PROCESS, /* with what it forks from the start of the run */
	TARGET_CGROUP,
};

enum session_flag {
	SESSION_IDLE = 1 << 0, /* the idle task is a target too */
	SESSION_OFF_CPU = 1 << 1, /* take a stack when a target blocks */
	SESSION_WAKEUPS = 1 << 2,
	SESSION_PAUSED = 1 << 3, /* at the start */
	SESSION_TALLY = 1 << 5, /* an emulator counts every instruction */
	SESSION_CONTEXTS = 1 << 6,
	SESSION_WAITS = 1 << 7, /* wake-ups have their wakers, and blocks their reasons */
	SESSION_STROBE = 1 << 8,
	SESSION_TOTALS = 1 << 9, /* windows are summed by role, in place of switches and marks */

	/* Only for perf_event_open. */
	SESSION_USER_ONLY = 1 << 16, /* the kernel may not be sampled */
	SESSION_EXEC_READINGS = 1 << 17,
	SESSION_NESTED_PIDS = 1 << 18, /* tasks outside our pid namespace have the idle task's id */
};

struct run_begin {
	uint32_t arch; /* enum arch */
	uint32_t cpu_count; /* the highest possible CPU number, plus one */
	uint32_t counter_count;
	uint32_t session_flags;
	uint32_t target; /* enum target_kind */
	uint32_t target_pid; /* of a command or a process */
	uint64_t pac_mask;
	uint64_t start_ns;
};

/*
 * Whether the mappings of every process matter. A tally knows shared code by its address in the
 * first process to run it, target or not.
 */
static inline bool run_follows_all(const struct run_begin *begin)
{
	return (begin->target != TARGET_COMMAND && begin->target != TARGET_PROCESS) ||
	       begin->session_flags & SESSION_TALLY;
}

struct raw_counter {
	char name[RAW_NAME_SIZE];
	uint64_t period;
	uint32_t flags; /* enum counter_flag */
	uint8_t nanoseconds;
	uint8_t is_helper;
	uint16_t sets; /* as in struct run */
};

#define BEGIN_BYTES(counters) (sizeof(struct run_begin) + (counters) * sizeof(struct raw_counter))

struct run_end {
	double operations; /* 0 when unknown */
	int32_t exit_status;
	uint8_t has_exit_status;
	uint8_t command_ended_run; /* the run ends at its exit, not at the last reading */
	uint8_t failed;
	uint8_t reserved;
};

/* The data is left for the caller to fill. Release with free(). */
struct packet *packet_new(enum packet_kind kind, uint32_t cpu, size_t size);
struct packet *packet_of(enum packet_kind kind, uint32_t cpu, const void *data, size_t size);

/* A copy of positions @from to @to of a ring of @ring_size bytes, a power of two. */
struct packet *packet_from_ring(enum packet_kind kind, uint32_t cpu, const uint8_t *ring,
				size_t ring_size, uint64_t from, uint64_t to);
void packet_fill_from_ring(struct packet *packet, const uint8_t *ring, size_t ring_size,
			   uint64_t from);

/* A queue of packets. A zeroed one is empty. */
struct packets {
	struct packet *first;
	struct packet *last;
};

void packets_add(struct packets *packets, struct packet *packet);

/* Remove the first packet and return it, or NULL. */
struct packet *packets_take(struct packets *packets);
void packets_fini(struct packets *packets);

/* A queue of packets whose records are in time order, such as one CPU's. Its reader knows the format. */
struct lane;

/*
 * Consume records from ->at while their time is at most @limit_ns. Stop at ->end, or leave the time
 * of the next record in ->time_ns.
 */
typedef int lane_reader(struct lane *lane, uint64_t limit_ns, struct error *err);

/* A lane with only its first three fields set is empty. */
struct lane {
	lane_reader *read;
	void *context; /* the reader's */
	uint32_t cpu;
	const uint8_t *at;
	const uint8_t *end;
	uint64_t time_ns;
	struct packets packets; /* ->at is within the first */
	const struct packet *unscouted; /* the first of those that no scout has seen; or NULL */
};

#endif
