// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/external.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "util/alloc.h"
#include "util/scope.h"

#define ANSWER_TIMEOUT_SECONDS 120

struct external {
	const struct lookup *lookup;
	const char *program;
	bool is_atos;
	pid_t pid;
	FILE *link; /* a socket, so that writing to a program that has died raises no signal */
	char *line;
	size_t line_capacity;
};

static bool start(struct external *external, char *const *argv)
{
	struct timeval timeout = { .tv_sec = ANSWER_TIMEOUT_SECONDS };
	posix_spawn_file_actions_t actions;
	int ends[2], failure;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return false;
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	failure = posix_spawnp(&external->pid, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (failure) {
		close(ends[0]);
		return false;
	}
	external->program = argv[0];
	external->link = fdopen(ends[0], "r");
	if (!external->link)
		memory_exhausted();
	return true;
}

struct external *external_new(const struct lookup *lookup, const char *path, enum arch arch)
{
	auto_free struct external *external = alloc_one(struct external);
	auto_free char *file = alloc_printf("%s%s", *path == '/' ? "" : "./", path);
	char *arch_option = arch == ARCH_ARM64 ? "arm64" : "x86_64";
	char *llvm[] = { "llvm-symbolizer", "--no-demangle", "--inlines", "--default-arch",
			 arch_option,	    "--obj",	     file,	  NULL };
	char *atos[] = { "atos", "-fullPath", "-arch", arch_option, "-o", file, NULL };

	external->lookup = lookup;
	if (start(external, llvm))
		return take_pointer(&external);
	external->is_atos = true;
	if (start(external, atos))
		return take_pointer(&external);
	warnings_add(
		lookup->warnings,
		"%s is a Mach-O file, which takes llvm-symbolizer or atos to read; install Debian's llvm",
		path);
	return NULL;
}

static void stop(struct external *external)
{
	if (!external->link)
		return;
	fclose(take_pointer(&external->link));
	kill(external->pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(external->pid, NULL, 0));
}

void external_free(struct external *external)
{
	if (!external)
		return;
	stop(external);
	free(external->line);
	free(external);
}

/* The next line without its newline; "" once the program has stopped. */
static char *read_line(struct external *external)
{
	if (external->link &&
	    getline(&external->line, &external->line_capacity, external->link) > 0) {
		external->line[strcspn(external->line, "\n")] = '\0';
		return external->line;
	}
	warnings_add(external->lookup->warnings, "%s stopped answering, so some names are missing",
		     external->program);
	stop(external);
	return "";
}

static uint32_t intern_known(struct external *external, const char *text)
{
	/* In a stripped program, the nearest symbol to any address is the header's. */
	if (!strcmp(text, "??") || strstr(text, "_mh_execute_header") || !strncmp(text, "0x", 2))
		return 0;
	return code_string(external->lookup->code, text);
}

/* Cut ":NUMBER" off the end of @text. */
static uint32_t take_number(char *text)
{
	char *colon = strrchr(text, ':');

	if (!colon)
		return 0;
	*colon = '\0';
	return strtoul(colon + 1, NULL, 10);
}

/* A line for each function and one for its "FILE:LINE:COLUMN", then an empty line. */
static void read_llvm_answer(struct external *external, source_chain *out)
{
	for (char *text; *(text = read_line(external));) {
		struct source_step step = { .function = intern_known(external, text) };

		text = read_line(external);
		take_number(text);
		step.line = take_number(text);
		step.file = intern_known(external, text);
		vec_push(out, step);
	}
}

/* "FUNCTION (in BINARY) (FILE:LINE)", "FUNCTION (in BINARY) + OFFSET", or the address again. */
static void read_atos_answer(struct external *external, source_chain *out)
{
	char *text = read_line(external), *binary = strstr(text, " (in "), *source;
	struct source_step step = { 0 };

	if (!binary)
		return;
	*binary = '\0';
	step.function = intern_known(external, text);
	source = strstr(binary + 1, ") (");
	if (source) {
		step.line = take_number(source);
		step.file = intern_known(external, source + strlen(") ("));
	}
	vec_push(out, step);
}

void external_find(struct external *external, uint64_t address, source_chain *out)
{
	auto_free char *question = alloc_printf("0x%" PRIx64 "\n", address);

	out->count = 0;
	if (!external->link)
		return;
	send(fileno(external->link), question, strlen(question), MSG_NOSIGNAL);
	if (external->is_atos)
		read_atos_answer(external, out);
	else
		read_llvm_answer(external, out);
}
