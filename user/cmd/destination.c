// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/destination.h"

#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "util/alloc.h"
#include "util/blocking.h"
#include "util/parse.h"
#include "util/scope.h"

#define DEFAULT_WIDTH 80

/* Without a pager that can run, the text must still appear. */
#define PAGER_SCRIPT                                                                               \
	"export LESS=\"${LESS-FRX}\"; command -v \"${1%% *}\" >/dev/null 2>&1 || exec cat; "       \
	"eval \"$1\""

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

bool destination_is_on_disk(const struct destination *destination)
{
	struct stat status;

	return !fstat(fileno(destination->terminal.file), &status) && S_ISREG(status.st_mode);
}

bool terminal_is_capable(FILE *file)
{
	const char *name = getenv("TERM");

	return isatty(fileno(file)) && !(name && !strcmp(name, "dumb"));
}

static struct terminal describe(FILE *file)
{
	struct terminal terminal = { .file = file };
	const char *columns = getenv("COLUMNS");
	struct winsize window = { 0 };
	uint64_t width;

	if (isatty(fileno(file))) {
		ioctl(fileno(file), TIOCGWINSZ, &window);
		terminal.width = window.ws_col ? window.ws_col : DEFAULT_WIDTH;
	}
	if (!window.ws_col && columns && parse_u64(columns, &width) && width <= UINT16_MAX)
		terminal.width = width;
	terminal.colour = terminal_is_capable(file) && !is_set("NO_COLOR");
	return terminal;
}

struct terminal terminal_for_messages(void)
{
	return describe(stderr);
}

static void start_pager(struct destination *destination)
{
	const char *pager = getenv("PAGER");
	int ends[2];
	FILE *file;

	if (!pager)
		pager = "less";
	if (!*pager || !strcmp(pager, "cat") || pipe2(ends, O_CLOEXEC) < 0)
		return;
	fflush(stdout);
	file = fdopen(ends[1], "w");
	destination->pager = file ? fork() : -1;
	if (!destination->pager) {
		dup2(ends[0], STDIN_FILENO);
		execl("/bin/sh", "sh", "-c", PAGER_SCRIPT, "sh", pager, NULL);
		_exit(127);
	}
	close(ends[0]);
	if (destination->pager > 0) {
		destination->terminal.file = file;
		/* Ctrl-C is the pager's to handle: leaving first would strand it on the terminal. */
		signal(SIGINT, SIG_IGN);
		signal(SIGPIPE, SIG_IGN);
	} else if (file) {
		fclose(file);
	}
}

static int cannot_write(const struct destination *destination, int code, struct error *err)
{
	return fail(err, code, "cannot write %s: %s%s", destination->path, strerror(code),
		    destination->is_file ? "; name another file with -o" : "");
}

static int open_file(struct destination *destination, const char *path, struct error *err)
{
	*destination = (struct destination){ .path = path, .is_file = true };
	if (!replacement_open(&destination->replacement, path))
		destination->terminal.file =
			fdopen(fcntl(destination->replacement.fd, F_DUPFD_CLOEXEC, 0), "w");
	if (destination->terminal.file)
		return 0;
	cannot_write(destination, errno, err);
	destination_abandon(destination);
	return error_result(err);
}

int destination_check(const char *path, struct error *err)
{
	auto_free char *copy = alloc_string(path);
	struct stat status;
	bool exists = stat(path, &status) == 0;

	if (!strcmp(path, "-"))
		return 0;
	if (exists && S_ISDIR(status.st_mode))
		errno = EISDIR;
	else if ((exists || errno == ENOENT) && !access(exists ? path : dirname(copy), W_OK))
		return 0;
	return fail(err, errno, "cannot write %s: %m; name another file with -o", path);
}

int destination_open(struct destination *destination, const char *path, bool paged,
		     struct error *err)
{
	if (path && strcmp(path, "-") != 0)
		return open_file(destination, path, err);
	*destination =
		(struct destination){ .path = "standard output", .terminal = describe(stdout) };
	if (paged && terminal_is_capable(stdout))
		start_pager(destination);
	return 0;
}

int destination_open_stoppable(struct destination *destination, const char *path, struct error *err)
{
	if (destination_open(destination, path, false, err) < 0)
		return error_result(err);
	destination->fd = destination->is_file ? destination->replacement.fd : STDOUT_FILENO;
	if (destination->is_file)
		fclose(destination->terminal.file);
	destination->terminal.file = blocking_stream(&destination->fd);
	return 0;
}

int destination_publish(struct destination *destination, struct error *err)
{
	FILE *file = destination->terminal.file;
	int earlier_errno = errno;

	if (fflush(file))
		return cannot_write(destination, errno, err);
	if (ferror(file))
		return cannot_write(destination, earlier_errno ? earlier_errno : EIO, err);
	if (destination->is_file && replacement_commit(&destination->replacement) < 0)
		return cannot_write(destination, errno, err);
	return 0;
}

void destination_abandon(struct destination *destination)
{
	FILE *file = take_pointer(&destination->terminal.file);

	if (file == stdout)
		fflush(file);
	else if (file)
		fclose(file);
	if (destination->is_file)
		replacement_fini(&destination->replacement);
	if (file && destination->pager > 0)
		TEMP_FAILURE_RETRY(waitpid(destination->pager, NULL, 0));
}

int destination_close(struct destination *destination, struct error *err)
{
	int status = destination->terminal.file ? destination_publish(destination, err) : 0;

	destination_abandon(destination);
	return status == -EPIPE || destination->pager > 0 ? 0 : status;
}

int destination_end(struct destination *destination, int status, struct error *err)
{
	if (status >= 0)
		return destination_close(destination, err);
	destination_abandon(destination);
	return status;
}
