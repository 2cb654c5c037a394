/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_COMPARE_OPTIONS_H
#define CMD_COMPARE_OPTIONS_H

#include "cmd/diff_options.h"
#include "cmd/record_options.h"

struct compare_options {
	struct record_options record; /* its runs are the rounds; 0 to go on until they settle */
	struct diff_options diff;
	char *commands[SIDE_COUNT];
	uint64_t time_limit_ns; /* 0 for none */
	uint64_t seed;
	bool shows_output;
	const char *folder; /* of --save */
	const char *paths[SIDE_COUNT]; /* of --save-base and --save-new */
};

/* @options must be zeroed, and needs compare_options_fini() whatever the result. */
int compare_options_parse(struct compare_options *options, const struct command *command, int argc,
			  char **argv, struct error *err);
void compare_options_fini(struct compare_options *options);

#endif
