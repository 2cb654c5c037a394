/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MACHINE_FINDINGS_H
#define MACHINE_FINDINGS_H

/* What a machine's facts mean for a measurement, and how to mend each. */

#include "model/catalog.h"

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

/* Add a finding for each check. @catalog has what machine_describe() made of @root. */
void findings_collect(const char *root, const struct catalog *catalog, finding_vec *out);

const char *finding_status_name(enum finding_status status);

#endif
