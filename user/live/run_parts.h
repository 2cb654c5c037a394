/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_RUN_PARTS_H
#define LIVE_RUN_PARTS_H

/* Shared by run.c, which starts and ends a run, and watch.c, which drains in between. */

#include "live/capture_parts.h"
#include "live/mappings.h"

enum ending {
	ENDING_NONE,
	ENDING_COMMAND, /* it exited */
	ENDING_PLANNED, /* the duration, the exit of the -p process, or a "stop" */
	ENDING_SIGNAL,
	ENDING_FAILURE, /* ours */
};

struct live_run {
	struct capture *capture;
	struct launch launch;
	struct output_tap *tap;
	struct device device;
	struct mappings mappings;
	struct worker *worker;
	struct chunks pending; /* drained and not yet sent */
	bool confirmed; /* the command runs. Until then nothing is sent, so no output is touched */
	uint64_t start_ns;
	enum ending ending;
	bool unknown_command;
};

/* Drain until something ends the run, and set ->ending. */
int watch_run(struct live_run *run, struct error *err);

/* Drain all once. Everything up to @settled_ns is known to be committed; it may be 0. */
bool watch_drain(struct live_run *run, enum chunk_kind closing, uint64_t settled_ns);

#endif
