/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_CONTROL_H
#define LIVE_CONTROL_H

/* perf's --control protocol: a command a line, each answered with "ack". */

#include "util/error.h"

enum control_command {
	CONTROL_NONE, /* no whole line is waiting */
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_STOP,
	CONTROL_PING,
	CONTROL_UNKNOWN,
};

struct control {
	int fd; /* to poll; -1 without one, and after its end */

	/* Private. */
	int ack_fd;
	size_t used;
	char text[256];
};

/* @spec is fifo:CTL[,ACK], fd:CTL[,ACK], or NULL for none. Close it also after a failure. */
int control_open(struct control *control, const char *spec, struct error *err);
void control_close(struct control *control);

/* Call once ->fd is readable; then take the commands with control_next(). */
void control_read(struct control *control);
enum control_command control_next(struct control *control);

/* Never blocks: an answer that nobody has room for is dropped. */
void control_acknowledge(const struct control *control);

#endif
