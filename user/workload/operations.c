// SPDX-License-Identifier: GPL-2.0-or-later
#include "workload/operations.h"

#include <ctype.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include "util/alloc.h"
#include "util/blocking.h"
#include "util/scope.h"
#include "util/vec.h"

#define MAX_LINE 65536
#define STREAMS 2

int operations_compile(regex_t *pattern, const char *text, struct error *err)
{
	auto_vec byte_vec posix = { 0 };
	bool in_brackets = false;
	char why[128];
	int code;

	for (const char *at = text; *at; at++) {
		const char *digits = in_brackets ? "0-9" : "[0-9]";

		if (at[0] == '\\' && at[1] == 'd') {
			vec_append(&posix, digits, strlen(digits));
			at++;
			continue;
		}
		if (at[0] == '\\' && at[1] && !in_brackets)
			vec_push(&posix, *at++);
		else if (*at == '[' || *at == ']')
			in_brackets = *at == '[';
		vec_push(&posix, *at);
	}
	vec_push(&posix, '\0');
	code = regcomp(pattern, (const char *)posix.items, REG_EXTENDED);
	if (!code)
		return 0;
	regerror(code, pattern, why, sizeof(why));
	return fail(
		err, EINVAL,
		"--ops-from: '%s' is not a valid expression (%s): write it as for grep -E, such as '([0-9]+) ops'",
		text, why);
}

static bool is_thousands_separator(const char *at)
{
	return strchr(",_'", at[0]) && strspn(at + 1, "0123456789") == 3;
}

double operations_in_line(const regex_t *pattern, const char *line)
{
	auto_vec byte_vec number = { 0 };
	regmatch_t matches[2];
	const regmatch_t *match;
	double value;

	if (regexec(pattern, line, ARRAY_SIZE(matches), matches, 0) != 0)
		return 0;
	match = &matches[matches[1].rm_so >= 0];
	for (const char *at = line + match->rm_so; at < line + match->rm_eo; at++) {
		if (number.count ? !is_thousands_separator(at) : isdigit((unsigned char)*at))
			vec_push(&number, *at);
	}
	vec_push(&number, '\0');
	value = strtod((const char *)number.items, NULL);
	return isfinite(value) ? value : 0;
}

struct tapped_stream {
	int ends[2];
	int onward_fd;
	byte_vec line;
	double operations;
};

struct output_tap {
	const regex_t *pattern;
	struct tapped_stream streams[STREAMS];
	int finish_fd;
	bool started;
	pthread_t thread;
};

static void end_line(const struct output_tap *tap, struct tapped_stream *stream)
{
	double found;

	if (!stream->line.count)
		return;
	vec_push(&stream->line, '\0');
	found = operations_in_line(tap->pattern, (const char *)stream->line.items);
	stream->operations = found > 0 ? found : stream->operations;
	stream->line.count = 0;
}

/* Returns how many bytes came. Closes the pipe once its writer or our own reader has gone. */
static size_t copy_some(const struct output_tap *tap, struct tapped_stream *stream)
{
	uint8_t bytes[16384];
	ssize_t got = read(stream->ends[0], bytes, sizeof(bytes));

	if (got <= 0 || (blocking_write(stream->onward_fd, bytes, got) < 0 &&
			 (errno == EPIPE || errno == ECANCELED)))
		close(take_fd(&stream->ends[0]));
	for (ssize_t i = 0; i < got; i++) {
		if (bytes[i] == '\n' || bytes[i] == '\r' || !bytes[i])
			end_line(tap, stream);
		else if (stream->line.count < MAX_LINE)
			vec_push(&stream->line, bytes[i]);
	}
	return MAX(got, 0);
}

/* A daemon may hold the pipe open, so take only what is there now. */
static void copy_the_rest(const struct output_tap *tap, struct tapped_stream *stream)
{
	int waiting = 0;

	ioctl(stream->ends[0], FIONREAD, &waiting);
	while (waiting > 0 && stream->ends[0] >= 0)
		waiting -= (int)copy_some(tap, stream);
	end_line(tap, stream);
}

static void *copy_output(void *argument)
{
	struct output_tap *tap = argument;
	struct pollfd fds[STREAMS + 1] = { [STREAMS] = { .fd = tap->finish_fd, .events = POLLIN } };

	while (!fds[STREAMS].revents) {
		for (size_t i = 0; i < STREAMS; i++)
			fds[i] = (struct pollfd){ .fd = tap->streams[i].ends[0], .events = POLLIN };
		poll(fds, ARRAY_SIZE(fds), -1);
		for (size_t i = 0; i < STREAMS; i++) {
			if (fds[i].revents)
				copy_some(tap, &tap->streams[i]);
		}
	}
	for (size_t i = 0; i < STREAMS; i++)
		copy_the_rest(tap, &tap->streams[i]);
	return NULL;
}

struct output_tap *output_tap_new(const regex_t *pattern, int stdout_fd, int write_ends[2],
				  struct error *err)
{
	struct output_tap *tap = alloc_one(struct output_tap);

	*tap = (struct output_tap){ .pattern = pattern,
				    .streams = { { .ends = { -1, -1 }, .onward_fd = stdout_fd },
						 { .ends = { -1, -1 },
						   .onward_fd = STDERR_FILENO } },
				    .finish_fd = eventfd(0, EFD_CLOEXEC) };
	for (size_t i = 0; i < STREAMS; i++) {
		if (tap->finish_fd < 0 || pipe2(tap->streams[i].ends, O_CLOEXEC) < 0) {
			error_set(err, errno, "--ops-from: cannot make a pipe: %m");
			output_tap_finish(tap);
			return NULL;
		}
		write_ends[i] = tap->streams[i].ends[1];
	}
	return tap;
}

int output_tap_start(struct output_tap *tap, struct error *err)
{
	for (size_t i = 0; i < STREAMS; i++)
		close(take_fd(&tap->streams[i].ends[1]));
	errno = pthread_create(&tap->thread, NULL, copy_output, tap);
	tap->started = !errno;
	return errno ? fail(err, errno, "cannot start a thread: %m") : 0;
}

double output_tap_finish(struct output_tap *tap)
{
	double operations = 0;

	if (!tap)
		return 0;
	if (tap->started) {
		eventfd_write(tap->finish_fd, 1);
		pthread_join(tap->thread, NULL);
	}
	/* Backwards, so that a number on standard output overrides one on standard error. */
	for (size_t i = STREAMS; i--;) {
		struct tapped_stream *stream = &tap->streams[i];

		operations = stream->operations > 0 ? stream->operations : operations;
		release_fd(&stream->ends[0]);
		release_fd(&stream->ends[1]);
		vec_fini(&stream->line);
	}
	release_fd(&tap->finish_fd);
	free(tap);
	return operations;
}
