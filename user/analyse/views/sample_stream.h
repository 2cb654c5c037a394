/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_SAMPLE_STREAM_H
#define ANALYSE_VIEWS_SAMPLE_STREAM_H

/*
 * The selected samples one by one, for formats that have their times. A sample's value is its
 * weight (ledger/weights.h). A profile goes on to scale the weights to exact counts, but that is
 * only possible at the end of a run.
 */

#include "analyse/views/profile.h"

struct timed_sample {
	uint64_t time_ns; /* or TIME_UNKNOWN; a wait's is its end */
	struct owner owner; /* with the stack as it is shown */
	int counter; /* or MEASURE_SAMPLES */
	uint64_t value;
};

struct sample_client {
	/* As typed: "samples", or a counter. NULL gives each sample as what caused it. */
	const char *event;
	void (*sample)(void *argument, const struct timed_sample *sample);

	/* Optional. */
	void (*wait)(void *argument, const struct timed_sample *wait); /* of --off-cpu */
	void (*window)(void *argument, const struct window *window);
	void *argument;
};

struct sample_stream {
	struct sink sink; /* takes tagged events */

	/* Private. */
	struct sample_client client;
	struct catalog *catalog;
	const struct filter *filter;
	struct code_filter code_filter;
	struct accounting *accounting;
	const struct event *event; /* that is being taken */
	int chosen; /* what the client's event means so far */
	size_t counters_seen;
	u64_vec sums; /* by counter: of the values that were given */
};

/* @functions and @filter must outlive it, and it must not move. */
void sample_stream_init(struct sample_stream *stream, struct functions *functions,
			const struct filter *filter, const struct sample_client *client);
void sample_stream_fini(struct sample_stream *stream);

/*
 * At the end, with a @profile of the same input. Fails if the client's event is none that samples
 * can stand for. Adds to @cautions each counter whose values do not add up to its total.
 */
int sample_stream_check(const struct sample_stream *stream, const struct profile *profile,
			warning_vec *cautions, struct error *err);

#endif
