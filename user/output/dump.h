/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_DUMP_H
#define OUTPUT_DUMP_H

/* Writes each selected event on a line as it comes, as text or as JSON. It takes tagged events. */

#include "analyse/views/code_filter.h"
#include "output/json.h"
#include "util/sparse.h"

struct dump_cpu {
	uint64_t values[MAX_SLOTS];
};

struct dump {
	struct sink sink;
	struct code_filter code_filter; /* if it selects, only events with a stack are shown */
	bool has_addresses; /* of frames, with their binaries; set it after dump_init() */

	/* Private. */
	struct catalog *catalog;
	struct functions *functions;
	const struct filter *filter;
	FILE *out;
	bool as_json;
	struct json json;
	int32_t last_cpu;
	sparse_of(struct dump_cpu) cpus;
};

void dump_init(struct dump *dump, struct functions *functions, const struct filter *filter,
	       bool as_json, FILE *out);

/* Also ends the JSON document. */
void dump_fini(struct dump *dump);

#endif
