/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_BACKEND_H
#define LIVE_BACKEND_H

/*
 * A backend is a way of getting readings and samples from the kernel. It owns the counters, their
 * buffers and the format of their records; the rest of live/ only carries those bytes.
 */

#include "live/mappings.h"
#include "live/plan.h"
#include "machine/findings.h"
#include "model/forecast.h"

#define MAX_RATE_HZ 50000
#define MAX_AT_ONCE 16 /* counters, besides tracepoints */

struct session_request {
	const struct capture_plan *plan;
	uint64_t counters; /* a bit for each of the plan's; they take slots in that order */
	uint32_t flags; /* enum session_flag */
	uint32_t seed; /* of the sampling periods */
	uint64_t meters; /* a bit for each of the plan's; the drainer reads them, not the backend */
	pid_t command; /* forked, and held before its exec; or 0 */
	bool trial; /* only to see whether the counters fit: it will not be started */
};

/* One run's counters and buffers. A backend embeds this in its own state, and fills it in. */
struct session {
	int poll_fd; /* readable when the buffers should be drained */
	enum arch arch;
	uint32_t cpu_count; /* the highest possible CPU number, plus one */
	uint64_t pac_mask; /* as in struct raw_stack */
	uint32_t
		ignored_flags; /* of the request's: those that an older module lacks, and can do without */
	struct stack_hints *hints; /* of a session with no request, if the backend takes any */
	struct mappings mappings; /* closed if the session needs none */

	/* Valid once started. Times are on the clock of the records. */
	uint64_t clock_offset_ns; /* that clock less our own CLOCK_MONOTONIC */
	uint64_t start_ns; /* just before the first reading */
	uint64_t read_ns; /* just after the latest readings that we asked for */
};

struct backend {
	const char *raw_magic; /* the RAW_MAGIC_SIZE bytes that open a raw file of its packets */
	uint32_t abi_version;
	uint32_t max_counters; /* of a session that rotates; at most MAX_SLOTS */
	uint64_t max_period;
	uint32_t max_stack_bytes;
	uint32_t min_buffer_bytes;
	uint32_t max_buffer_bytes;
	uint32_t totals_bytes; /* what stop() writes: a multiple of 8 */

	/* Optional: fit the plan's counters and flags to what it can do here, or refuse them. */
	int (*adapt)(struct capture_plan *plan, struct error *err);

	/*
	 * NULL with @err set, to ENOSPC if the counters do not fit. With no @request it holds what
	 * a series of sessions needs until it is closed, and the result serves only for names and hints.
	 */
	struct session *(*open)(const struct session_request *request, struct error *err);
	void (*close)(struct session *session);

	/* Each of these takes a reading on every CPU, and returns once drain() can have it. */
	int (*start)(struct session *session, struct error *err);
	int (*read)(struct session *session, struct error *err);
	int (*set_paused)(struct session *session, bool paused, struct error *err);
	int (*stop)(struct session *session, void *totals, warning_vec *notes, struct error *err);

	/* Optional: give the turn to that set of the plan's, from 1. */
	int (*rotate)(struct session *session, uint32_t set, struct error *err);

	/* With SESSION_WAITS: if thread @tid is a target and asleep, add a packet that says so. */
	void (*describe_sleeper)(struct session *session, uint32_t tid, struct packets *out);

	/* Move the buffers' records to @out. Returns a time before which no more are to come. */
	uint64_t (*drain)(struct session *session, struct packets *out);

	/* The next three are optional. True once for each time that @cpu has come online. */
	bool (*cpu_returned)(struct session *session, uint32_t cpu);

	/* The callback of a struct kernel_namer. */
	bool (*name_address)(void *session, uint64_t address, uint64_t time_ns, char *text,
			     size_t size);

	/* For "check": change @finding if something here would make open() fail. */
	void (*examine)(struct finding *finding);

	/*
	 * Decoding needs no session, and trusts no byte. decoding_new() makes the context of the run
	 * that @tracker has begun. decode() reads a lane of PACKET_RECORDS with that context.
	 */
	void *(*decoding_new)(struct tracker *tracker);
	void (*decoding_free)(void *context);
	lane_reader *decode;
	lane_reader *decode_samples; /* of PACKET_SAMPLES, if it sends those */
	task_taker *decode_task;

	/* Optional: show a packet's samples to a scout, before decode(). CPUs may be shown at once. */
	void (*scout)(void *context, const struct packet *packet, struct scouts *scouts,
		      size_t scout);

	/* Put what stop() wrote into @run. Returns how many records were lost in all. */
	uint64_t (*decode_totals)(const void *totals, struct run *run);
};

/* Without a choice it is the module, if that is loaded. */
const struct backend *backend_choose(enum backend_choice choice);

/* The one whose raw files open with @magic; or NULL. */
const struct backend *backend_of_raw(const void *magic);

#endif
