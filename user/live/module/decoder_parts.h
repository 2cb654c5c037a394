/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MODULE_DECODER_PARTS_H
#define LIVE_MODULE_DECODER_PARTS_H

/* Shared by the files of the decoder, and by no others. */

#include "live/decoder.h"
#include "live/merge.h"

#define PID_LIMIT (1U << 22) /* the kernel's PID_MAX_LIMIT */

/* A CPU, and the thread that is on it. */
struct on_cpu {
	int32_t cpu; /* CPU_UNKNOWN until it proves to be measured */
	int32_t pid;
	int32_t tid;
	enum role role;
};

struct relay_lane {
	struct lane lane;
	struct decoder *decoder;
	struct on_cpu on;
	byte_vec blocked; /* a BLOCK with its STACK records, until its SWITCH */
};

struct mapping_lane {
	struct lane lane;
	struct decoder *decoder;
	bool from_proc;
};

/* The time that was measured: without pauses, and from a command's exec to its exit. */
struct stopwatch {
	bool paused;
	uint64_t changed_ns;
	uint64_t running_ns; /* up to changed_ns */
	bool saw_exec;
	uint64_t at_exec_ns;
	bool saw_exit;
	uint64_t at_exit_ns;
};

struct decoder {
	struct catalog *catalog;
	struct batch batch;
	struct merge merge;

	/* The present run. */
	bool in_run;
	struct run_begin begin;
	size_t reading_size;
	uint64_t now_ns; /* the last event's time */
	vec_of(struct relay_lane) relay;
	vec_of(struct mapping_lane) mappings;
	struct progress progress;
	struct stopwatch stopwatch;
	uint8_t *followed; /* a bit a pid; NULL when every process is followed */
	bool wants_scan;
	struct map cgroup_names;
	uint32_t idle_name;
	vec_of(struct stack_piece) pieces;
};

/* A record that its CPU committed late takes the time of the one before it. */
static inline int decoder_send(struct decoder *decoder, struct event *event, struct error *err)
{
	event->time_ns = decoder->now_ns = MAX(event->time_ns, decoder->now_ns);
	return batch_send(&decoder->batch, event, err);
}

static inline uint64_t stopwatch_read(const struct stopwatch *stopwatch, uint64_t now_ns)
{
	return stopwatch->running_ns + (stopwatch->paused ? 0 : now_ns - stopwatch->changed_ns);
}

void decoder_follow(struct decoder *decoder, uint32_t pid, bool follow);

int relay_lane_read(struct lane *lane, uint64_t limit_ns, struct error *err);
int mapping_lane_read(struct lane *lane, uint64_t limit_ns, struct error *err);

/*
 * Fill in @raw and @stack from the SAMPLE or BLOCK at @at and its STACK records, which @raw then
 * points into. Returns the end of the last of them, or NULL if they are damaged.
 */
const uint8_t *decode_stack(struct decoder *decoder, const uint8_t *at, const uint8_t *end,
			    struct raw_stack *raw, struct call_stack *stack);

/* Whether a whole record starts at @at, which is 8-aligned and before @end. */
static inline bool record_fits(const uint8_t *at, const uint8_t *end)
{
	size_t size = ((const struct pmcsample_header *)at)->size;

	return size && size % sizeof(uint64_t) == 0 && size <= (size_t)(end - at);
}

#endif
