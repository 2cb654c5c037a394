/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_DUMP_H
#define OUTPUT_DUMP_H

/* Writes each selected event on a line as it comes, as text or as JSON. It takes tagged events. */

#include "analyse/ledger/filter.h"
#include "analyse/views/functions.h"
#include "output/json.h"
#include "util/sparse.h"

struct dump_cpu {
	uint64_t values[MAX_SLOTS];
};

struct dump {
	struct sink sink;

	/* Private. */
	struct catalog *catalog;
	struct functions *functions;
	const struct filter *filter;
	FILE *out;
	bool as_json;
	struct json json;
	int32_t last_cpu;
	sparse_of(struct dump_cpu) cpus;
	id_vec stack;
};

void dump_init(struct dump *dump, struct functions *functions, const struct filter *filter,
	       bool as_json, FILE *out);

/* Also ends the JSON document. */
void dump_fini(struct dump *dump);

#endif
