/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TESTS_SCRIPT_H
#define TESTS_SCRIPT_H

/* Plays a made-up machine: keeps each CPU's counters, and sends the events that the module would. */

#include "model/catalog.h"

#define SCRIPT_CPUS 16
#define SCRIPT_SLOTS 3

/* The counters are "first", a trigger; "rider", a clock; and "second", another trigger. */
struct script {
	struct catalog catalog;
	struct sink *sink;
	uint64_t time_ns;
	uint64_t counts[SCRIPT_CPUS][SCRIPT_SLOTS];
	int32_t running[SCRIPT_CPUS];
	int cpu_count;
	bool second_rides; /* set it before a run to have one trigger only */
};

/* Thread 0 is the idle task, and threads from this one up are outside the target. */
#define FIRST_OTHER_TID 1000

void script_init(struct script *script);
void script_fini(struct script *script);

/* Every CPU starts idle. */
void script_begin(struct script *script, struct sink *sink, int cpu_count);
void script_end(struct script *script);

/* An event of the CPU's thread, a microsecond after the last, with or without a reading. */
struct event script_event(struct script *script, enum event_type type, int cpu, bool reads);
void script_send(struct script *script, struct event event);

/* The first counter goes up by @count, the rider by twice that, the third by three times. */
void script_work(struct script *script, int cpu, uint64_t count);

void script_switch(struct script *script, int cpu, int32_t tid);

/* @stack is names between semicolons, outermost first. */
uint32_t script_stack(struct script *script, const char *stack);
void script_sample(struct script *script, int cpu, uint32_t slot, const char *stack);

void script_fork(struct script *script, int cpu, int32_t child);
void script_exec(struct script *script, int cpu, const char *program);

/* The CPU's thread ends, and leaves it idle. */
void script_exit(struct script *script, int cpu);

void script_domain(struct script *script, int cpu, const char *name);
void script_region(struct script *script, int cpu, const char *name);

/* Records were dropped while @tid took the CPU, and the module restates it. */
void script_loss(struct script *script, int cpu, int32_t tid);

#endif
