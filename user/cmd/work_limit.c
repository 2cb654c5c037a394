// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/work_limit.h"

#include <signal.h>
#include <sys/resource.h>
#include <time.h>

#include "util/alloc.h"
#include "util/file.h"

#define SMALL_INPUT_BYTES (10U << 20)
/* Both leave room, within 5 s and 1 GB, for the program's own mappings and its exit. */
#define MOST_CPU_S 4
#define MOST_DATA_BYTES (880U << 20)

/* For the signal handler. */
static const char *volatile refusal;

void work_limit_enforce(void)
{
	if (!refusal)
		return;
	file_write_all(STDERR_FILENO, refusal, strlen(refusal));
	_exit(STATUS_REFUSED);
}

static void on_timer(int signal maybe_unused)
{
	work_limit_enforce();
}

static void start_clock(void)
{
	const struct itimerspec deadline = { .it_value.tv_sec = MOST_CPU_S };
	const struct sigaction action = { .sa_handler = on_timer };
	struct rlimit data = { RLIM_INFINITY, RLIM_INFINITY };
	timer_t timer;

	sigaction(SIGALRM, &action, NULL);
	if (timer_create(CLOCK_PROCESS_CPUTIME_ID, NULL, &timer) < 0 ||
	    timer_settime(timer, TIMER_ABSTIME, &deadline, NULL) < 0 ||
	    getrlimit(RLIMIT_DATA, &data) < 0)
		work_limit_enforce();
	data.rlim_cur = MIN(data.rlim_cur, MOST_DATA_BYTES);
	setrlimit(RLIMIT_DATA, &data);
}

static void on_overspending(void *argument)
{
	const struct reader *reader = argument;
	const struct budget *budget = &reader->catalog.budget;
	uint64_t bytes = 0;

	vec_for_each(stream, &reader->input.streams)
		bytes += stream->seekable ? stream->size : stream_offset(stream);
	if (bytes >= SMALL_INPUT_BYTES || refusal)
		return;
	refusal = alloc_printf(
		"%spmccollect: %s is past the limit on work for an input under 10 MB, with its many %s; select less, or add --no-work-limit\n",
		isatty(STDERR_FILENO) ? "\r\033[K" : "", reader_name(reader),
		budget_main_cost(budget));
	/* No source of real data is this dense. */
	if (budget->spent[COST_EVENTS] + budget->spent[COST_THREADS] > BUDGET_POINTS / 3 * 2)
		work_limit_enforce();
	start_clock();
}

void work_limit_watch(struct reader *reader)
{
	if (!reader->options.no_work_limit)
		reader->catalog.budget =
			(struct budget){ .exhausted = on_overspending, .argument = reader };
}
