/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_COMMAND_H
#define CMD_COMMAND_H

/* cmd/ has a file for each subcommand. Only it parses options, prints errors and exits. */

#include "model/catalog.h"

#define STATUS_GATE_FAILED 1
#define STATUS_REFUSED 2 /* a usage or input error */
#define STATUS_OWN_FAILURE 125 /* once the workload has started */

struct command {
	const char *name;
	const char *summary; /* one line, for the list of commands */
	const char *operands; /* what follows "[OPTION...]" in the usage line; NULL for none */
	const char *details; /* optional paragraphs for --help */
	const char *example; /* one or more lines */
	bool runs_workload; /* options end at the first operand */
	bool is_default; /* runs when no command is named */

	/*
	 * @argv[0] is the command's name. Returns the exit status; or a failure in @err, which is
	 * printed and gives STATUS_REFUSED.
	 */
	int (*run)(const struct command *command, int argc, char **argv, struct error *err);
};

#define COMMAND(name) extern const struct command name##_command;
#include "cmd/commands.h"
#undef COMMAND

/* Print "pmccollect: MESSAGE" to standard error, escaped. Further lines are indented. */
void say(const char *format, ...) printf_like(1, 2);

/* Print the catalog's warnings, and forget them. */
void say_warnings(struct catalog *catalog);

/* Print a profile's cautions as warnings, except what the input has already said. */
void say_cautions(const warning_vec *cautions);

#endif
