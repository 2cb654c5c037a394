// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cmd/command.h"
#include "live/backend.h"
#include "output/terminal/display.h"
#include "store/chunk.h"
#include "util/alloc.h"
#include "util/parse.h"

static const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cmd/commands.h"
#undef COMMAND
	NULL
};

void memory_exhausted(void)
{
	display_rescue();
	fputs("pmccollect: out of memory; free some, or raise the limit ('ulimit -v')\n", stderr);
	_exit(STATUS_REFUSED);
}

static void print_help(FILE *out)
{
	fputs("Usage: pmccollect COMMAND [OPTION...]\n"
	      "       pmccollect [RECORD OPTION...] -- PROGRAM [ARG...]\n\n"
	      "A hardware-counter profiler. The second form records PROGRAM, then reports.\n\n"
	      "Commands:\n",
	      out);
	for (const struct command *const *at = commands; *at; at++) {
		if (!(*at)->is_default)
			fprintf(out, "  %-10s%s\n", (*at)->name, (*at)->summary);
	}
	fputs("\nExample:\n"
	      "  pmccollect record -e cycles,instructions:u -- xz -k FILE\n"
	      "  pmccollect report\n\n"
	      "'pmccollect COMMAND --help' gives a command's options.\n",
	      out);
}

/* NULL asks for the default command. */
static const struct command *find_command(const char *name)
{
	for (const struct command *const *at = commands; *at; at++) {
		if ((*at)->is_default ? !name : name && !strcmp((*at)->name, name))
			return *at;
	}
	return NULL;
}

static int refuse_unknown(const char *name)
{
	static const char *const perf_names[][2] = {
		{ "script", "dump" },
		{ "buildid-list", "modules" },
		{ "evlist", "info" },
	};
	auto_vec text_vec names = { 0 };
	const char *nearest;

	for (const struct command *const *at = commands; *at; at++) {
		if (!(*at)->is_default)
			vec_push(&names, (*at)->name);
	}
	nearest = nearest_name(name, names.items, names.count);
	for (size_t i = 0; i < ARRAY_SIZE(perf_names); i++) {
		if (!strcmp(name, perf_names[i][0]))
			nearest = perf_names[i][1];
	}
	if (nearest)
		say("unknown command '%s'; did you mean '%s'? See 'pmccollect --help'", name,
		    nearest);
	else
		say("unknown command '%s'; see 'pmccollect --help', or profile it with 'pmccollect -- %s'",
		    name, name);
	return STATUS_REFUSED;
}

static int run(const struct command *command, int argc, char **argv)
{
	struct error err = { 0 };
	int status = command->run(command, argc, argv, &err);

	if (status >= 0)
		return status;
	/* The reader of a pipe has had enough. */
	if (err.code == EPIPE)
		return 0;
	say("%s", err.message);
	return STATUS_REFUSED;
}

/* Otherwise a file that we open could take the place of a closed one, and receive messages. */
static void occupy_standard_descriptors(void)
{
	int fd;

	while ((fd = open("/dev/null", O_RDONLY)) >= 0 && fd <= STDERR_FILENO)
		;
	if (fd >= 0)
		close(fd);
}

static bool is_one_of(const char *argument, const char *a, const char *b, const char *c)
{
	return !strcmp(argument, a) || !strcmp(argument, b) || !strcmp(argument, c);
}

int main(int argc, char **argv)
{
	const struct command *command;

	occupy_standard_descriptors();
	if (argc < 2) {
		print_help(stderr);
		return STATUS_REFUSED;
	}
	if (is_one_of(argv[1], "--version", "-V", "version")) {
		printf("pmccollect %s, device ABI %u, recording format %d\n", PMCCOLLECT_VERSION,
		       backend_choose(BACKEND_MODULE)->abi_version, RECORDING_VERSION);
		return 0;
	}
	if (is_one_of(argv[1], "--help", "-h", "help")) {
		char help_flag[] = "--help";

		if (argc == 2) {
			print_help(stdout);
			return 0;
		}
		command = find_command(argv[2]);
		return command ? run(command, 2, (char *[]){ argv[2], help_flag, NULL }) :
				 refuse_unknown(argv[2]);
	}
	command = find_command(argv[1][0] == '-' ? NULL : argv[1]);
	if (!command)
		return refuse_unknown(argv[1]);
	return command->is_default ? run(command, argc, argv) : run(command, argc - 1, argv + 1);
}
