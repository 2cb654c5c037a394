/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_MEASURE_H
#define ANALYSE_VIEWS_MEASURE_H

/* What an export weighs a profile's entries by: samples, a counter, or time on and off the CPU. */

#include "analyse/views/profile.h"

/* Nanoseconds on a CPU, by thread, summed from the windows as a profile is read. */
void run_times_add_window(void *u64_vec_by_thread, const struct window *window);

struct measure {
	const struct profile *profile;
	int counter; /* or MEASURE_SAMPLES */
	const char *name;
	bool nanoseconds;
	double scale; /* turns a sum of values into what is shown, such as a mean over runs */

	/* Private. */
	double *run_divisors; /* 0 leaves a run out; or NULL */
	int off_cpu_counter; /* or -1 */
	const uint64_t *on_cpu_ns; /* by entry; only in a measure of time */
};

struct measure measure_of(const struct profile *profile, int counter);

/* Show the mean over runs, each divided by its divisor. The caller frees ->run_divisors. */
void measure_average(struct measure *measure, double *divisors);

/* The measure that --event @name means. Fails for an unknown or invalid counter. */
int measure_find(const struct profile *profile, const char *name, struct measure *out,
		 struct error *err);

/*
 * Time on and off the CPU. Each thread's @run_times is shared among its stacks as @by is, unless a
 * counter has that time already. @storage must outlive the measure. Fails without off-CPU stacks.
 * If the input counts states, it is their samples instead.
 */
int measure_time(const struct measure *by, const u64_vec *run_times, u64_vec *storage,
		 struct measure *out, struct error *err);

uint64_t measure_on_cpu(const struct measure *measure, size_t entry);
uint64_t measure_off_cpu(const struct measure *measure, size_t entry);

/* The samples that a measure of states can put neither on nor off the CPU. */
uint64_t measure_stateless(const struct measure *measure, size_t entry);

static inline uint64_t measure_value(const struct measure *measure, size_t entry)
{
	return measure_on_cpu(measure, entry) + measure_off_cpu(measure, entry) +
	       measure_stateless(measure, entry);
}

#endif
