// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/dump.h"

#include "cmd/reader.h"

static int set_format(void *field, const char *value, struct error *err)
{
	static const char *const names[] = { "text", "json" };
	int choice = option_choose(strcmp(value, "table") != 0 ? value : "text", "format", names,
				   ARRAY_SIZE(names), err);

	*(bool *)field = choice == 1;
	return choice;
}

struct dump_options {
	bool as_json;
	bool addresses;
};

static const struct option_spec dump_specs[] = {
	{ "format", 0, "FORMAT", set_format, offsetof(struct dump_options, as_json),
	  "text (default) or json" },
	{ "addresses", 0, NULL, option_true, offsetof(struct dump_options, addresses),
	  "show each frame's address and binary" },
	{ 0 }
};

static int run_dump(const struct command *command, int argc, char **argv, struct error *err)
{
	struct dump_options options = { 0 };
	auto_reader struct reader reader = { .options.source.wants_named = true };
	const struct option_group groups[] = { { "Options", dump_specs, &options },
					       READER_OPTION_GROUPS(&reader.options) };
	struct destination destination;
	struct dump dump;
	int status;

	if (options_parse(command, groups, ARRAY_SIZE(groups), argc, argv, err) < 0 ||
	    reader_open(&reader, err) < 0 ||
	    destination_open(&destination, reader.options.output, true, err) < 0)
		return error_result(err);
	reader.no_progress = !destination_is_on_disk(&destination);
	dump_init(&dump, &reader.functions, &reader.filter, options.as_json,
		  destination.terminal.file);
	dump.has_addresses = options.addresses;
	status = reader_run_stacks(&reader, &dump.sink, &dump.code_filter, err);
	dump_fini(&dump);
	return destination_end(&destination, status, err);
}

const struct command dump_command = {
	.name = "dump",
	.summary = "Print each event on a line, in time order",
	.details =
		"A line has the time, the seconds from the start, the CPU, the domain and the event.\n"
		"Counters are what that CPU counted since its last reading. Frames run from the\n"
		"innermost outwards.",
	.example = "pmccollect dump --time 0.5,0.6 --cpu 2",
	.run = run_dump,
};
