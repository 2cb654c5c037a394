// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * kmtest watch [OPTION...] COMMAND...: audit a session around a command, and print the findings.
 *
 *   -e TYPE:CONFIG[:PERIOD[:FLAGS]]  add a counter     -A CPU    the last one is absent there
 *   -a  all        -p  the command from its fork       -G DIR    a cgroup
 *   -f FLAGS       of the session                      -C MASK   CPUs
 *   -b BYTES       of buffer                           -s BYTES  of stack
 *   -S             drain nothing until the stop        -x        pause, resume and read meanwhile
 *   -r COUNT       sessions, printing the last
 *
 * If SETUP fails it prints why, and the status is 3.
 */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "audit.h"

struct plan {
	struct pmcsample_setup setup;
	struct pmcsample_event cpu_events[MAX_CPUS];
	uint64_t cpu_mask;
	unsigned long sessions;
	bool stall, meddle;
	char **command;
};

static uint64_t next_number(char **text)
{
	uint64_t number = strtoull(*text, text, 0);

	*text += **text == ':';
	return number;
}

static void add_counter(struct pmcsample_setup *setup, char *text)
{
	struct pmcsample_counter *counter = &setup->counters[setup->nr_counters];

	REQUIRE(setup->nr_counters++ < PMCSAMPLE_MAX_COUNTERS);
	counter->event.type = next_number(&text);
	counter->event.config = next_number(&text);
	counter->period = next_number(&text);
	counter->flags = next_number(&text);
}

static void make_absent(struct plan *plan, uint64_t absent_cpu)
{
	struct pmcsample_counter *counter = &plan->setup.counters[plan->setup.nr_counters - 1];

	for (unsigned int cpu = 0; cpu < MAX_CPUS; cpu++)
		plan->cpu_events[cpu] = counter->event;
	plan->cpu_events[absent_cpu % MAX_CPUS].type = PMCSAMPLE_TYPE_ABSENT;
	counter->cpu_events = (uintptr_t)plan->cpu_events;
}

static void apply_option(struct plan *plan, int option, char *text)
{
	struct pmcsample_setup *setup = &plan->setup;
	uint64_t number = strtoull(text, NULL, 0);

	switch (option) {
	case 'e':
		add_counter(setup, text);
		break;
	case 'A':
		make_absent(plan, number);
		break;
	case 'a':
		setup->target = PMCSAMPLE_TARGET_ALL;
		break;
	case 'p':
		setup->target = PMCSAMPLE_TARGET_PROCESS;
		break;
	case 'G':
		setup->target = PMCSAMPLE_TARGET_CGROUP;
		setup->target_id = open(text, O_RDONLY | O_CLOEXEC);
		break;
	case 'f':
		setup->flags = number;
		break;
	case 'C':
		plan->cpu_mask = number;
		setup->cpu_mask = (uintptr_t)&plan->cpu_mask;
		setup->cpu_mask_bytes = sizeof(plan->cpu_mask);
		break;
	case 'b':
		setup->buffer_bytes = number;
		break;
	case 's':
		setup->max_stack_bytes = number;
		break;
	case 'S':
		plan->stall = true;
		break;
	case 'x':
		plan->meddle = true;
		break;
	case 'r':
		plan->sessions = number;
		break;
	default:
		exit(2);
	}
}

/* The child runs the command when a byte arrives through *@gate. */
static pid_t launch(char **command, int *gate)
{
	int ends[2];
	pid_t child;
	char byte;

	REQUIRE(!pipe2(ends, O_CLOEXEC));
	child = fork();
	REQUIRE(child >= 0);
	if (!child) {
		close(ends[1]);
		dup2(STDERR_FILENO, STDOUT_FILENO);
		if (read(ends[0], &byte, 1) == 1)
			execvp(command[0], command);
		_exit(127);
	}
	close(ends[0]);
	*gate = ends[1];
	return child;
}

static void follow(const struct plan *plan, struct audit *audit, pid_t child)
{
	static const unsigned long commands[] = { PMCSAMPLE_PAUSE, PMCSAMPLE_RESUME,
						  PMCSAMPLE_READ };
	struct pollfd device = { audit->client->fd, POLLIN, 0 };
	uint64_t seed = plan->setup.seed;
	int status;

	while (!waitpid(child, &status, plan->stall ? 0 : WNOHANG)) {
		poll(&device, 1, 20);
		audit_drain(audit);
		if (plan->meddle)
			client_control(audit->client, commands[next_random(&seed) % 3]);
	}
	REQUIRE(status == 0);
}

static int run_session(struct plan *plan, bool print)
{
	struct pmcsample_setup *setup = &plan->setup;
	struct client client;
	struct audit *audit;
	int gate, error;
	pid_t child = launch(plan->command, &gate);

	if (setup->target == PMCSAMPLE_TARGET_COMMAND || setup->target == PMCSAMPLE_TARGET_PROCESS)
		setup->target_id = child;
	client_open(&client);
	error = client_set_up(&client, setup);
	if (error) {
		printf("{\"errno\": %d, \"cause\": %u, \"counter\": %d, \"cpu\": %d, \"owner\": %u}\n",
		       error, setup->error.cause, setup->error.counter, setup->error.cpu,
		       setup->error.owner_pid);
		return 3;
	}
	audit = audit_new(&client, setup->nr_counters);
	client_control(&client, PMCSAMPLE_START);
	REQUIRE(write(gate, "", 1) == 1);
	close(gate);
	follow(plan, audit, child);
	client_control(&client, PMCSAMPLE_STOP);
	audit_finish(audit);
	if (print)
		audit_print_json(audit);
	free(audit);
	client_close(&client);
	return 0;
}

int watch_main(int argc, char **argv)
{
	struct plan plan = {
		.setup = { PMCSAMPLE_ABI_VERSION, PMCSAMPLE_SESSION_WAKEUPS,
			   PMCSAMPLE_TARGET_COMMAND, .max_stack_bytes = 512 << 10 },
		.sessions = 1,
	};
	int option, status = 0;

	while ((option = getopt(argc, argv, "+e:A:apG:f:C:b:s:Sxr:")) != -1)
		apply_option(&plan, option, optarg ? optarg : "");
	plan.command = argv + optind;
	for (; !status && plan.sessions--; plan.setup.seed++)
		status = run_session(&plan, !plan.sessions);
	return status;
}
