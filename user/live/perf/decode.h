/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_PERF_DECODE_H
#define LIVE_PERF_DECODE_H

/* From this backend's records to events: decode.c reads them, and a follower says what they mean. */

#include "import/perf/stacks.h"
#include "live/mappings.h"
#include "live/perf/format.h"

struct perf_cpu {
	int32_t number;
	bool is_measured;
	bool is_paused;

	/* Who is on it, as our events have said. */
	bool knows_thread;
	int32_t pid;
	int32_t tid;
	enum role role;

	uint64_t values[PERF_SLOTS]; /* of its last reading in our events */
	uint64_t read_ns;
	uint64_t ahead[PERF_SLOTS]; /* read by the kernel, but not yet in any event */
	uint64_t lost_until_ns;
	uint64_t busy_ns;
};

struct pending_exec {
	int32_t pid;
	uint32_t comm;
};

struct perf_decoding {
	const struct perf_follower *follower;
	struct tracker *tracker;
	struct perf_attrs attrs;
	struct perf_stacks stacks;
	vec_of(struct perf_cpu) cpus;
	vec_of(struct pending_exec) execs; /* begun, and waiting for a further record */

	/* When following CPUs. */
	int32_t collector_pid;
	bool command_has_begun; /* by its exec */
	struct map exited; /* by tid */
};

/* A record with its fields, which name a thread and a time. */
struct perf_item {
	struct perf_record record;
	struct perf_fields fields;
};

/* Each is called only for a measured CPU, except task(). */
struct perf_follower {
	enum role (*role_of)(const struct perf_decoding *decoding, int32_t pid);
	int (*sample)(struct perf_decoding *decoding, struct perf_cpu *cpu,
		      const struct perf_item *item, struct error *err);
	int (*context_switch)(struct perf_decoding *decoding, struct perf_cpu *cpu,
			      const struct perf_item *item, struct error *err);
	int (*reading)(struct perf_decoding *decoding, struct perf_cpu *cpu,
		       const struct own_reading *reading, struct error *err);
	int (*loss)(struct perf_decoding *decoding, struct perf_cpu *cpu,
		    const struct own_loss *loss, bool of_samples, struct error *err);
	int (*task)(struct perf_decoding *decoding, struct perf_cpu *cpu, struct event *event,
		    struct error *err);
};

/* For struct backend. The first two are in decode_cpus.c and decode_tasks.c. */
void *perf_cpus_decoding_new(struct tracker *tracker);
void *perf_tasks_decoding_new(struct tracker *tracker);
void perf_decoding_free(void *context);
lane_reader perf_decode;
lane_reader perf_decode_samples;
task_taker perf_decode_task;
uint64_t perf_decode_totals(const void *data, struct run *run);

/* The rest is for the followers. @gaps are their recordings'. */
struct perf_decoding *perf_decoding_new(struct tracker *tracker,
					const struct perf_follower *follower, unsigned int gaps);

/* An event about the thread that is on @cpu. */
struct event perf_event_on(const struct perf_cpu *cpu, enum event_type type, uint64_t time_ns);

/* The reading for an event: @values, but none below the CPU's last. */
const uint64_t *perf_advance(struct perf_cpu *cpu, const uint64_t *values, uint64_t time_ns);

/* Forget the pending exec of process @pid. Returns its new name, or 0 if it had none. */
uint32_t perf_take_pending(struct perf_decoding *decoding, int32_t pid);

/* Put that thread on @cpu, for the caller to announce. */
void perf_place(const struct perf_decoding *decoding, struct perf_cpu *cpu, int32_t pid,
		int32_t tid);

/* The same, with an EVENT_CURRENT if that changes the thread or its role. */
int perf_restate(struct perf_decoding *decoding, struct perf_cpu *cpu, int32_t pid, int32_t tid,
		 uint64_t time_ns, struct error *err);

/* Send @reading for the thread that is on @cpu, and then obey its pause or resumption. */
int perf_send_reading(struct perf_decoding *decoding, struct perf_cpu *cpu,
		      const struct own_reading *reading, struct error *err);

/* Send the trigger's sample @item, with the CPU's last reading. */
int perf_send_sample(struct perf_decoding *decoding, const struct perf_cpu *cpu,
		     const struct perf_item *item, struct error *err);

/* Send @exec, which happened on @cpu, and put its thread there. */
int perf_send_exec(struct perf_decoding *decoding, struct perf_cpu *cpu, struct event *exec,
		   struct error *err);

#endif
