/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_RECORD_OPTIONS_H
#define CMD_RECORD_OPTIONS_H

/* What record, stat and compare share. */

#include "live/capture.h"
#include "analyse/views/metric.h"
#include "cmd/options.h"
#include "store/writer.h"
#include "unwind/unwinder.h"

#define CAPTURE_DEFAULTS ((struct capture_options){ .max_stack = DEFAULT_MAX_STACK, .runs = 1 })

/* Each takes a struct capture_options as its target. */
extern const struct option_spec capture_event_specs[];
extern const struct option_spec capture_counting_specs[];
extern const struct option_spec capture_target_specs[];
extern const struct option_spec capture_benchmark_specs[];

/* For the middle of a command's array of option groups. */
#define CAPTURE_OPTION_GROUPS(options)                                                             \
	(struct option_group){ TARGET_TITLE, capture_target_specs, options },                      \
		(struct option_group)                                                              \
	{                                                                                          \
		"Benchmarks", capture_benchmark_specs, options                                     \
	}
#define TARGET_TITLE "Target (default: the command and its descendants)"

void capture_options_fini(struct capture_options *options);

struct record_options {
	struct capture_options capture;
	const char *output;
	bool append;
	bool quiet;
	const char *replay;
	const char *binary; /* that the command unpacks into anonymous memory, or NULL */
	const struct unwinder *unwinder; /* NULL for the default */
	bool trusts_frame_pointers;

	/* Only compare sets these. */
	const text_vec *own_metrics; /* whose events are kept together */
	warning_vec *notes; /* takes what would be said, since every run would say it again */

	/* Only top sets these. At each interval it borrows a slice, in place of any output. */
	int (*take_slice)(void *argument, int fd, const warning_vec *warnings, struct error *err);
	void *argument;
};

/* Its target is a struct record_options. */
extern const struct option_spec record_sampling_specs[];

void record_options_fini(struct record_options *options);

/* Milliseconds, or a time with its unit, into a uint64_t of nanoseconds. */
option_setter option_milliseconds;
option_setter option_duration; /* the same from seconds, and above 0 */

/* For --passes and --rotate: keep the events of each of @metrics together. */
int spread_events(struct capture *capture, const metric_vec *metrics, struct error *err);

/* For capture_client.tick: flush often enough that a SIGKILL costs little. *@due_ns starts at 0. */
int flush_when_due(struct writer *writer, const struct progress *progress, uint64_t *due_ns,
		   struct error *err);

/* For capture_client.note. */
void say_note(void *argument, const char *text);

/* Say what was chosen for the user: the backend, and the events. */
void say_plan_notes(struct capture *capture);

/* What a command returns after capture_run() or a later step gave @outcome. */
int status_after_capture(int outcome, const struct capture_result *result, struct error *err);

/* End the recording of a capture that had @outcome. Returns the outcome of both together. */
int finish_recording(struct writer *writer, int outcome, struct error *err);

#endif
