// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/options.h"

#include <getopt.h>

#include "output/table.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/scope.h"

#define HELP_COLUMN 28
#define FIRST_LONG_CODE 256
#define HELP_CODE 'h'

struct bound_option {
	const struct option_spec *spec;
	void *field;
};

struct option_parser {
	const struct command *command;
	vec_of(struct bound_option) options;
	vec_of(struct option) long_options;
	byte_vec letters;
	text_vec names;
};

static void parser_fini(struct option_parser *parser)
{
	vec_fini(&parser->options);
	vec_fini(&parser->long_options);
	vec_fini(&parser->letters);
	vec_fini(&parser->names);
}

static bool is_optional(const struct option_spec *spec)
{
	return spec->argument[0] == '[';
}

static void add_option(struct option_parser *parser, const struct option_spec *spec, void *target)
{
	int kind = !spec->argument   ? no_argument :
		   is_optional(spec) ? optional_argument :
				       required_argument;
	struct option long_option = { spec->name, kind, NULL,
				      FIRST_LONG_CODE + (int)parser->options.count };

	vec_push(&parser->long_options, long_option);
	vec_push(&parser->options, (struct bound_option){ spec, (char *)target + spec->offset });
	if (spec->help)
		vec_push(&parser->names, spec->name);
	if (spec->letter)
		vec_push(&parser->letters, spec->letter);
	if (spec->letter && spec->argument)
		vec_push(&parser->letters, ':');
}

static void parser_init(struct option_parser *parser, const struct command *command,
			const struct option_group *groups, size_t group_count)
{
	*parser = (struct option_parser){ .command = command };
	if (command->runs_workload)
		vec_push(&parser->letters, '+');
	vec_push(&parser->letters, ':');
	vec_push(&parser->letters, HELP_CODE);
	for (size_t i = 0; i < group_count; i++) {
		for (const struct option_spec *spec = groups[i].specs; spec->name; spec++)
			add_option(parser, spec, groups[i].target);
	}
	vec_push(&parser->letters, '\0');
	vec_push(&parser->long_options, (struct option){ "help", no_argument, NULL, HELP_CODE });
	vec_push(&parser->long_options, (struct option){ 0 });
}

static const struct bound_option *find_option(const struct option_parser *parser, int code)
{
	vec_for_each(option, &parser->options) {
		if (code == FIRST_LONG_CODE + (option - parser->options.items) ||
		    (code && code == option->spec->letter))
			return option;
	}
	return NULL;
}

/* Each line of @text, the first after @column columns already used. */
static void print_indented(const char *text, int column, int indent)
{
	do {
		int length = (int)strcspn(text, "\n");

		printf("%*s%.*s\n", indent - column, "", length, text);
		text += length + (text[length] == '\n');
		column = 0;
	} while (*text);
}

static void print_option(const struct option_spec *spec)
{
	int column = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");

	column += printf("--%s%s%s", spec->name, spec->argument && !is_optional(spec) ? " " : "",
			 spec->argument ? spec->argument : "");
	if (column + 2 > HELP_COLUMN) {
		putchar('\n');
		column = 0;
	}
	print_indented(spec->help, column, HELP_COLUMN);
}

static bool is_shadowed(const struct option_group *groups, size_t earlier_count, const char *name)
{
	for (size_t i = 0; i < earlier_count; i++) {
		for (const struct option_spec *spec = groups[i].specs; spec->name; spec++) {
			if (!strcmp(spec->name, name))
				return true;
		}
	}
	return false;
}

static void print_help(const struct command *command, const struct option_group *groups,
		       size_t group_count)
{
	printf("Usage: pmccollect %s%s[OPTION...]%s%s\n\n%s.\n",
	       command->is_default ? "" : command->name, command->is_default ? "" : " ",
	       command->operands ? " " : "", command->operands ? command->operands : "",
	       command->summary);
	if (command->details)
		printf("\n%s\n", command->details);
	for (size_t i = 0; i < group_count; i++) {
		if (groups[i].title)
			printf("\n%s:\n", groups[i].title);
		for (const struct option_spec *spec = groups[i].specs; spec->name; spec++) {
			if (spec->help && !is_shadowed(groups, i, spec->name))
				print_option(spec);
		}
	}
	puts("\nExample:");
	print_indented(command->example, 0, 2);
}

/* Ends the message in @err with where to find help. */
static int refer_to_help(const struct command *command, struct error *err)
{
	return fail(err, EINVAL, "%s; see 'pmccollect %s --help'", err->message,
		    command->is_default ? "record" : command->name);
}

static int refuse_option(const struct option_parser *parser, int code, const char *typed,
			 struct error *err)
{
	const struct bound_option *option = find_option(parser, optopt);
	auto_free char *name = alloc_printf("%.*s", (int)strcspn(typed, "="), typed);
	const char *nearest =
		nearest_name(name + strspn(name, "-"), parser->names.items, parser->names.count);

	if (option && code == ':')
		error_set(err, EINVAL, "%s needs a value, %s", name, option->spec->argument);
	else if (option)
		error_set(err, EINVAL, "%s takes no value", name);
	else if (optopt)
		error_set(err, EINVAL, "unknown option -%c", optopt);
	else if (nearest)
		error_set(err, EINVAL, "unknown option %s (did you mean --%s?)", name, nearest);
	else
		error_set(err, EINVAL, "unknown option %s", name);
	return refer_to_help(parser->command, err);
}

int options_parse(const struct command *command, const struct option_group *groups,
		  size_t group_count, int argc, char **argv, struct error *err)
{
	scoped(parser_fini) struct option_parser parser;
	int code;

	parser_init(&parser, command, groups, group_count);
	optind = 0;
	opterr = 0;
	while ((code = getopt_long(argc, argv, (const char *)parser.letters.items,
				   parser.long_options.items, NULL)) != -1) {
		const struct bound_option *option = find_option(&parser, code);

		if (code == HELP_CODE) {
			print_help(command, groups, group_count);
			exit(0);
		}
		if (!option)
			return refuse_option(&parser, code, argv[optind - 1], err);
		if (option->spec->set(option->field, optarg, err) < 0)
			return code < FIRST_LONG_CODE ?
				       fail_within(err, "-%c", code) :
				       fail_within(err, "--%s", option->spec->name);
	}
	if (optind < argc && !command->operands) {
		bool reads_input = find_option(&parser, 'i') && !access(argv[optind], F_OK);

		error_set(err, EINVAL, "unexpected argument '%s'%s", argv[optind],
			  reads_input ? " (name an input with -i)" : "");
		return refer_to_help(command, err);
	}
	return optind;
}

int option_choose(const char *value, const char *noun, const char *const *names, size_t count,
		  struct error *err)
{
	const char *nearest = nearest_name(value, names, count);

	for (size_t i = 0; i < count; i++) {
		if (!strcmp(value, names[i]))
			return (int)i;
	}
	error_set(err, EINVAL, "unknown %s '%s'", noun, value);
	if (nearest)
		error_set(err, EINVAL, "%s (did you mean '%s'?)", err->message, nearest);
	for (size_t i = 0; i < count; i++)
		error_set(err, EINVAL, "%s%s%s", err->message, i ? ", " : "; choose from ",
			  names[i]);
	return error_result(err);
}

int option_ignore(void *field maybe_unused, const char *value maybe_unused,
		  struct error *err maybe_unused)
{
	return 0;
}

int option_true(void *field, const char *value maybe_unused, struct error *err maybe_unused)
{
	*(bool *)field = true;
	return 0;
}

int option_false(void *field, const char *value maybe_unused, struct error *err maybe_unused)
{
	*(bool *)field = false;
	return 0;
}

int option_text(void *field, const char *value, struct error *err)
{
	*(const char **)field = value;
	return *value ? 0 : fail(err, EINVAL, "the value is empty");
}

int option_texts(void *field, const char *value, struct error *err)
{
	return option_text((void *)vec_add((text_vec *)field), value, err);
}

int option_u64(void *field, const char *value, struct error *err)
{
	if (!parse_u64(value, field))
		return fail(err, EINVAL, "'%s' is not a whole number of 0 or more", value);
	return 0;
}

int option_positive(void *field, const char *value, struct error *err)
{
	if (!parse_u64(value, field) || !*(uint64_t *)field)
		return fail(err, EINVAL, "'%s' is not a whole number of 1 or more", value);
	return 0;
}

int option_size(void *field, const char *value, struct error *err)
{
	if (!parse_size(value, field))
		return fail(err, EINVAL, "'%s' is not a size; write bytes, or as 512K or 4M",
			    value);
	return 0;
}

int option_seconds(void *field, const char *value, struct error *err)
{
	if (!parse_seconds(value, field))
		return fail(err, EINVAL, "'%s' is not a time; write seconds, such as 2.5", value);
	return 0;
}

int option_cpus(void *field, const char *value, struct error *err)
{
	if (!parse_number_list(value, MAX_CPUS, field))
		return fail(err, EINVAL, "'%s' is not a list of CPUs below %d, such as 0,2-5",
			    value, MAX_CPUS);
	return 0;
}

int option_ids(void *field, const char *value, struct error *err)
{
	auto_free char *copy = alloc_string(value);

	for (char *rest = copy; rest;) {
		uint64_t id;

		if (!parse_u64(strsep(&rest, ","), &id) || id > INT32_MAX)
			return fail(err, EINVAL, "'%s' is not a list of ids, such as 88 or 88,90",
				    value);
		vec_push((id_vec *)field, id);
	}
	return 0;
}

int option_format(void *field, const char *value, struct error *err)
{
	static const char *const names[] = {
		[FORMAT_TABLE] = "table", [FORMAT_JSON] = "json", [FORMAT_CSV] = "csv"
	};

	return *(int *)field = option_choose(value, "format", names, ARRAY_SIZE(names), err);
}
