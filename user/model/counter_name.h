/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_COUNTER_NAME_H
#define MODEL_COUNTER_NAME_H

/* What a counter's name says, in perf's notation: PMU/EVENT,TERM=VALUE/MODES or EVENT:MODES. */

#include "model/catalog.h"

#define MODE_USER 1U
#define MODE_KERNEL 2U
#define MODE_BOTH (MODE_USER | MODE_KERNEL)

struct counter_name {
	char pmu[32]; /* "" unless it picks one kind of core */
	char event[96];
	unsigned int modes;
};

struct counter_name counter_name_parse(const char *name);

unsigned int counter_modes(const struct catalog *catalog, size_t counter);

/* Whether an emulator counted it for each instruction, so that no row of it is an estimate. */
bool counter_is_tallied(const struct catalog *catalog, size_t counter);

/* Whether @run measured @counter. Under --passes, a run has only some. */
bool run_has_counter(const struct catalog *catalog, const struct run *run, size_t counter);

/* True when it is @event under any of its spellings, in any case. */
bool counter_name_is(const struct counter_name *name, const char *event);

/*
 * The counter that a user means by @typed: the one of that name, or else the only one that is that
 * event, as "page-faults" is "page-faults/period=1/". -ENOENT if none; -EINVAL if several.
 */
int counter_find(const struct catalog *catalog, const char *typed);

/* The same, but a failure says which counters there are. */
int counter_choose(const struct catalog *catalog, const char *typed, struct error *err);

#endif
