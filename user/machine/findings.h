/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MACHINE_FINDINGS_H
#define MACHINE_FINDINGS_H

/* What a machine's facts mean for a measurement, and how to mend each. */

#include <stdio.h>

#include "model/catalog.h"

#define RELOAD_MODULE "rmmod pmcsample; modprobe pmcsample"

enum finding_status {
	FINDING_OK,
	FINDING_NOTE, /* worth knowing; most machines are so */
	FINDING_WARN, /* disturbs a measurement */
	FINDING_STOP, /* prevents one */
	FINDING_UNKNOWN, /* the machine does not tell */
	FINDING_STATUS_COUNT
};

struct finding {
	const char *check;
	enum finding_status status;
	char text[256];
	char remedy[256]; /* "" for none */
};

typedef vec_of(struct finding) finding_vec;

/* These take a format and its arguments. */
#define finding_set(finding, level, ...)                                                           \
	((finding)->status = (level),                                                              \
	 (void)snprintf((finding)->text, sizeof((finding)->text), __VA_ARGS__))
#define finding_advise(finding, ...)                                                               \
	((void)snprintf((finding)->remedy, sizeof((finding)->remedy), __VA_ARGS__))

/*
 * Add a finding for each check. @catalog has what machine_describe() made of @root. The next two
 * are the backend's: its fastest sampling, and its own check of a module that is loaded here.
 */
void findings_collect(const char *root, const struct catalog *catalog, uint32_t max_rate_hz,
		      void (*check_device)(struct finding *finding), finding_vec *out);

const char *finding_status_name(enum finding_status status);

#endif
