// SPDX-License-Identifier: GPL-2.0-or-later
#include "workload/supervisor.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "util/blocking.h"

struct cpu_mask cpu_mask_of(const id_vec *cpus)
{
	struct cpu_mask mask = { 0 };

	vec_for_each(cpu, cpus)
		CPU_SET_S(*cpu, sizeof(mask), mask.sets);
	return mask;
}

static bool is_ignored(int number)
{
	struct sigaction action;

	return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

/* @state is as PR_GET_THP_DISABLE gives it: bit 0, and since Linux 6.18 flags above that. */
static void set_thp_disable(const struct supervisor *supervisor, unsigned long state)
{
	/* If the caller's state is unknown, the workload could not get it back. */
	if (supervisor->thp_disable >= 0)
		prctl(PR_SET_THP_DISABLE, state & 1, state & ~1UL, 0UL, 0UL);
}

int supervisor_init(struct supervisor *supervisor, struct error *err)
{
	/* SIGPIPE and SIGXFSZ are blocked so that a write fails instead of killing us. */
	static const int numbers[] = { SIGINT, SIGTERM, SIGCHLD, SIGPIPE, SIGXFSZ };
	struct rlimit files;
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(&signals, numbers[i]);
	if (!is_ignored(SIGHUP)) /* as under nohup */
		sigaddset(&signals, SIGHUP);
	*supervisor = (struct supervisor){
		.signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC),
		.policy = sched_getscheduler(0),
		.nice = getpriority(PRIO_PROCESS, 0),
		.thp_disable = prctl(PR_GET_THP_DISABLE, 0UL, 0UL, 0UL, 0UL),
	};
	if (supervisor->signal_fd < 0)
		return fail(err, errno, "cannot watch for signals: %m");
	sigprocmask(SIG_BLOCK, &signals, &supervisor->mask);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &supervisor->child_action);
	sched_getparam(0, &supervisor->priority);
	sched_getaffinity(0, sizeof(supervisor->affinity), supervisor->affinity.sets);
	getrlimit(RLIMIT_NOFILE, &supervisor->files);
	files = (struct rlimit){ supervisor->files.rlim_max, supervisor->files.rlim_max };
	setrlimit(RLIMIT_NOFILE, &files);
	/*
	 * khugepaged locks our address space to make huge pages, and runs at the lowest priority. On a
	 * busy CPU it can hold that lock for a third of a second, in which nothing is drained.
	 */
	set_thp_disable(supervisor, 1);
	return 0;
}

static void restore_signals_and_thp(const struct supervisor *supervisor)
{
	set_thp_disable(supervisor, supervisor->thp_disable);
	sigaction(SIGCHLD, &supervisor->child_action, NULL);
	sigprocmask(SIG_SETMASK, &supervisor->mask, NULL);
}

void supervisor_fini(struct supervisor *supervisor)
{
	if (supervisor->signal_fd < 0)
		return;
	/* Discard pending signals, which would end the process once they are unblocked. */
	supervisor_read_signals(supervisor);
	restore_signals_and_thp(supervisor);
	close(supervisor->signal_fd);
	supervisor->signal_fd = -1;
}

bool supervisor_read_signals(struct supervisor *supervisor)
{
	unsigned int before = supervisor->stop_count;
	struct signalfd_siginfo info;

	while (read(supervisor->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		int number = (int)info.ssi_signo;

		if (number != SIGINT && number != SIGTERM && number != SIGHUP)
			continue;
		supervisor->from_terminal = number == SIGINT && info.ssi_code == SI_KERNEL;
		/* A signal that our caller ignores is ignored by the workload too. */
		supervisor->stop_signal = is_ignored(number) ? SIGTERM : number;
		supervisor->stop_count++;
		blocking_note_stop();
	}
	return supervisor->stop_count != before;
}

void supervisor_restore(const struct supervisor *supervisor)
{
	setrlimit(RLIMIT_NOFILE, &supervisor->files);
	restore_signals_and_thp(supervisor);
}

int supervisor_move(const struct supervisor *supervisor, const id_vec *cpus, const id_vec *avoided,
		    struct error *err)
{
	struct cpu_mask mask = cpus->count ? cpu_mask_of(cpus) : supervisor->affinity;

	if (cpus->count && sched_setaffinity(0, sizeof(mask), mask.sets) < 0)
		return fail(err, errno, "--collector-cpu: this process may not run on CPU %u: %m",
			    cpus->items[0]);
	if (cpus->count || !avoided->count)
		return 0;
	vec_for_each(cpu, avoided)
		CPU_CLR_S(*cpu, sizeof(mask), mask.sets);
	/* If that leaves no CPU the call fails, and the affinity stays as it was. */
	sched_setaffinity(0, sizeof(mask), mask.sets);
	return 0;
}

void supervisor_raise_priority(void)
{
	struct sched_param highest = { .sched_priority = sched_get_priority_max(SCHED_FIFO) };
	struct cpu_mask mask = { 0 };

	/*
	 * With a choice of CPUs, a real-time thread is woken on one that is free. On a single CPU it
	 * could starve behind a real-time workload, so use nice there: ordinary threads keep a share.
	 */
	sched_getaffinity(0, sizeof(mask), mask.sets);
	if (CPU_COUNT_S(sizeof(mask), mask.sets) == 1 ||
	    sched_setscheduler(0, SCHED_FIFO, &highest))
		setpriority(PRIO_PROCESS, 0, PRIO_MIN);
}

void supervisor_step_back(const struct supervisor *supervisor)
{
	sched_setscheduler(0, supervisor->policy, &supervisor->priority);
	setpriority(PRIO_PROCESS, 0, supervisor->nice);
	sched_setaffinity(0, sizeof(supervisor->affinity), supervisor->affinity.sets);
}
