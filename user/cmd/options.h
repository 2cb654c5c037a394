/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_OPTIONS_H
#define CMD_OPTIONS_H

/* Table-driven options. One table gives the parsing, the checks and --help. */

#include "cmd/command.h"

/* Stores @value, which is NULL for a flag, in @field. The parser adds the option's name to @err. */
typedef int option_setter(void *field, const char *value, struct error *err);

struct option_spec {
	const char *name; /* NULL ends a table */
	char letter; /* or 0 */
	const char *
		argument; /* its name in --help; NULL for a flag; as "[=N]" if the value may be NULL */
	option_setter *set;
	size_t offset; /* of the field in the group's target; 0 hands a setter the whole target */
	const char *help; /* NULL hides the option */
};

struct option_group {
	const char *title;
	const struct option_spec *specs;
	void *target;
};

/*
 * Returns the index in @argv of the first operand, or a failure. Operands are refused when the
 * command has none. Where two options share a name or a letter, the first wins.
 * --help prints and exits.
 */
int options_parse(const struct command *command, const struct option_group *groups,
		  size_t group_count, int argc, char **argv, struct error *err);

/* Setters, with the type of their field. Strings are borrowed from argv. */
option_setter option_ignore; /* for a flag that does nothing, such as one of perf's */
option_setter option_true; /* bool */
option_setter option_false; /* bool */
option_setter option_text; /* const char * */
option_setter option_texts; /* text_vec; repeatable */
option_setter option_u64; /* uint64_t */
option_setter option_positive; /* uint64_t, not 0 */
option_setter option_size; /* uint64_t bytes, as 64K */
option_setter option_seconds; /* uint64_t nanoseconds */
option_setter option_cpus; /* id_vec, as 0,2-5 */
option_setter option_ids; /* id_vec of pids or tids, as 88,90 */
option_setter option_format; /* enum table_format */

/* clang-format off */
#define FORMAT_OPTION(offset) { "format", 0, "FORMAT", option_format, offset, "table (default), json or csv" }
/* clang-format on */

/* The index of @value in @names; or a failure that calls it an unknown @noun and lists them. */
int option_choose(const char *value, const char *noun, const char *const *names, size_t count,
		  struct error *err);

#endif
