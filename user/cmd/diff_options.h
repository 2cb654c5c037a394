/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_DIFF_OPTIONS_H
#define CMD_DIFF_OPTIONS_H

/* The options that diff and compare share. */

#include "analyse/compare/gate.h"
#include "cmd/reader_options.h"
#include "output/table.h"

#define TOP_NOT_GIVEN UINT64_MAX

/* How compare made the two inputs. */
struct diff_origin {
	const char *names[SIDE_COUNT]; /* to show in place of their paths */
	uint64_t seed;
	const char *stopped_by;
	warning_vec cautions;
};

struct diff_options {
	struct reader_options reader;
	struct grouping grouping;
	uint64_t top; /* or TOP_NOT_GIVEN */
	const char *sort;
	enum table_format format;
	gate_vec gates;
	text_vec metrics;
	const struct diff_origin *origin; /* or NULL */
};

#define DIFF_DEFAULTS                                                                              \
	((struct diff_options){ .grouping = { .keys = { KEY_FUNCTION }, .key_count = 1 },          \
				.top = TOP_NOT_GIVEN })

/* Its target is a struct diff_options. */
extern const struct option_spec diff_specs[];

int diff_options_check(const struct diff_options *options, struct error *err);
void diff_options_fini(struct diff_options *options);

#endif
