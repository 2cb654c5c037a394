/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_COLLECTOR_H
#define CMD_COLLECTOR_H

/*
 * top's recorder, in a process of its own. There it has the signals and the priority that it has under
 * 'record', and a slow screen cannot make it lose samples.
 */

#include "cmd/record_options.h"
#include "import/input.h"

struct collector {
	int slice_fd, output_fd; /* to poll; each is -1 after its end */
	struct input slices; /* the latest */
	uint64_t slice_count; /* of all that have come */
	warning_vec warnings; /* the latest */

	/* Private. */
	pid_t pid;
	byte_vec output; /* the end of what it and its command have written to the terminal */
	bool has_dropped_output;
};

int collector_start(struct collector *collector, struct record_options *options, struct error *err);

/* Take in what has come, without waiting. */
void collector_receive(struct collector *collector);

/* End it and its command if they still run, and print what they wrote. Returns the exit status. */
int collector_finish(struct collector *collector);

#endif
