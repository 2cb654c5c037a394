/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_STAT_OPTIONS_H
#define CMD_STAT_OPTIONS_H

#include "analyse/views/grouping.h"
#include "cmd/record_options.h"
#include "output/table.h"

struct stat_options {
	struct capture_options capture;
	struct grouping grouping;
	text_vec metrics;
	enum table_format format;
	const char *output;
	const char *save;
	bool append;
};

/* Parse and check them, and see that the output can be written. Release them also on failure. */
int stat_options_parse(struct stat_options *options, const struct command *command, int argc,
		       char **argv, struct error *err);
void stat_options_fini(struct stat_options *options);

#endif
