/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_METERS_H
#define MODEL_METERS_H

/*
 * A meter is an uncore or energy counter. It counts for the whole machine, so it is no thread's and
 * stays outside the ledger: it is not among the catalog's counters, and has only a value for each run.
 */

#include "model/event.h"
#include "util/vec.h"

#define MAX_METERS 32
#define METER_UNIT_SIZE 32

/* Follows the name of one that is invalid. */
#define METER_FLAW                                                                                 \
	"stopped counting, so it is invalid; a CPU went offline, or another program took its counter"

/* A run's latest reading. */
struct meter_total {
	bool is_read;
	bool is_final;
	uint64_t time_ns;
	uint64_t measured_ns;
	double value; /* in the meter's unit */
};

struct meter {
	char *name; /* as typed */
	char unit[METER_UNIT_SIZE]; /* "" for plain counts */
	double scale; /* the units in one count */
	bool invalid; /* it stopped counting in some run */
	vec_of(struct meter_total) totals; /* by run; set by the tagger */
};

typedef vec_of(struct meter) meter_vec;

void meters_fini(meter_vec *meters);

/* The index of the meter of that name, which is added if need be. Its arguments may be any file's. */
int meters_add(meter_vec *meters, const char *name, const char *unit, double scale,
	       struct error *err);

/* The one named @typed, or else the only one with that event, such as "energy-pkg"; or -1. */
int meters_find(const meter_vec *meters, const char *typed);

/* Keep the reading of @event, a METER of run @run, and fill in its step. */
void meters_take(meter_vec *meters, size_t run, struct event *event);

/* What it has counted in @run so far. NAN if that run lacks it, or it is invalid. */
double meter_so_far(const struct meter *meter, size_t run);

/* The same, but NAN also if the run's last reading is missing. */
double meter_value(const struct meter *meter, size_t run);

#endif
