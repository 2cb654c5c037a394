// SPDX-License-Identifier: GPL-2.0-or-later
#include "workload/launch.h"

#include <grp.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "util/clock.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"

#define GRACE_NS NS_PER_SECOND
#define GRACE_AFTER_SIGNAL_NS (5 * NS_PER_SECOND)
#define STRAGGLER_POLL_US 10000
#define STATUS_NOT_RUN 127
#define EXEC_SLACK_KB 512 /* for what the child touches between measuring itself and the exec */

const struct passwd *launch_find_user(const char *name, struct error *err)
{
	const struct passwd *user = getpwnam(name);
	uint64_t number;

	if (!user && parse_u64(name, &number) && number < UINT32_MAX)
		user = getpwuid(number);
	if (!user)
		error_set(err, ENOENT, "--user: there is no user '%s': see 'getent passwd'", name);
	return user;
}

static int become(const char *name, struct error *err)
{
	const struct passwd *user = launch_find_user(name, err);

	if (!user)
		return error_result(err);
	if (getuid() == user->pw_uid && geteuid() == user->pw_uid)
		return 0;
	if (initgroups(user->pw_name, user->pw_gid) < 0 || setgid(user->pw_gid) < 0 ||
	    setuid(user->pw_uid) < 0)
		return fail(err, errno, "--user: cannot become %s (%m): run with sudo",
			    user->pw_name);
	setenv("HOME", user->pw_dir, true);
	setenv("USER", user->pw_name, true);
	setenv("LOGNAME", user->pw_name, true);
	return 0;
}

static int set_up_child(const struct launch_options *options, struct error *err)
{
	if (options->cpus && options->cpus->count) {
		struct cpu_mask mask = cpu_mask_of(options->cpus);

		if (sched_setaffinity(0, sizeof(mask), mask.sets) < 0)
			return fail(err, errno, "--pin: the command may not run on those CPUs: %m");
	}
	if (options->stdin_fd)
		dup2(options->stdin_fd, STDIN_FILENO);
	if (options->stdout_fd)
		dup2(options->stdout_fd, STDOUT_FILENO);
	if (options->stderr_fd)
		dup2(options->stderr_fd, STDERR_FILENO);
	if (options->user && become(options->user, err) < 0)
		return error_result(err);
	/* A change of user clears this setting, so it comes last. */
	if (options->dies_with_us)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return 0;
}

static void explain_exec(const char *program, struct error *err)
{
	if (errno == ENOENT && strchr(program, '/') && !access(program, F_OK))
		error_set(err, ENOENT, "cannot run %s: its interpreter or loader is missing",
			  program);
	else if (errno == ENOENT && !strchr(program, '/') && !access(program, X_OK))
		error_set(err, ENOENT, "cannot run %s: it is not in PATH; write ./%s", program,
			  program);
	else if (errno == ENOENT)
		error_set(err, ENOENT, "cannot run %s: no such command; check its name and PATH",
			  program);
	else
		error_set(err, errno, "cannot run %s (%m): check that it is an executable file",
			  program);
}

static __attribute__((noreturn)) void run_child(int socket, const struct launch_options *options,
						const struct supervisor *supervisor,
						uint64_t *kb_before_exec)
{
	struct error err = { 0 };
	bool ready = set_up_child(options, &err) == 0;
	char go;

	if (kb_before_exec)
		*kb_before_exec = proc_own_resident_kb();
	if (read(socket, &go, sizeof(go)) != sizeof(go))
		_exit(STATUS_NOT_RUN);
	if (ready) {
		supervisor_restore(supervisor);
		execvp(options->argv[0], options->argv);
		explain_exec(options->argv[0], &err);
	}
	file_write_all(socket, &err, sizeof(err));
	_exit(STATUS_NOT_RUN);
}

static bool has_children(void)
{
	siginfo_t info;

	return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* One that a child can set for us; or NULL. */
static uint64_t *share_number(void)
{
	uint64_t *number = mmap(NULL, sizeof(*number), PROT_READ | PROT_WRITE,
				MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	return number == MAP_FAILED ? NULL : number;
}

int launch_prepare(struct launch *launch, const struct launch_options *options,
		   const struct supervisor *supervisor, struct error *err)
{
	int sockets[2];
	pid_t pid;

	*launch = (struct launch){ .exec_fd = -1 };
	if (has_children())
		proc_descendants(&(descendant_vec){ 0 }, &launch->earlier);
	/* Orphans then come to us, so that we can tell what the command left behind. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) < 0)
		return fail(err, errno, "cannot start %s: %m", options->argv[0]);
	if (options->keeps_peak_memory)
		launch->kb_before_exec = share_number();
	pid = fork();
	if (pid == 0) {
		close(sockets[0]);
		run_child(sockets[1], options, supervisor, launch->kb_before_exec);
	}
	release_fd(&sockets[1]);
	if (pid < 0) {
		release_fd(&sockets[0]);
		return fail(err, errno, "cannot start %s: %m", options->argv[0]);
	}
	launch->pid = pid;
	launch->exec_fd = sockets[0];
	return 0;
}

void launch_release(const struct launch *launch)
{
	send(launch->exec_fd, "", 1, MSG_NOSIGNAL);
}

int launch_confirm(struct launch *launch, struct error *err)
{
	auto_close int fd = take_fd(&launch->exec_fd);

	return read(fd, err, sizeof(*err)) == sizeof(*err) ? error_result(err) : 0;
}

/* The kernel's peak includes the time before the exec, when the child was a copy of us. */
static struct peak_memory peak_memory_of(const struct launch *launch, const struct rusage *usage)
{
	uint64_t before_kb = launch->kb_before_exec ? *launch->kb_before_exec : 0;
	uint64_t peak_kb = usage->ru_maxrss;

	return (struct peak_memory){ peak_kb << 10,
				     !before_kb || peak_kb <= before_kb + EXEC_SLACK_KB };
}

bool launch_reap(struct launch *launch)
{
	struct rusage usage;
	int status;

	for (pid_t pid; (pid = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
		if (pid != launch->pid || launch->exited)
			continue;
		launch->exited = true;
		launch->peak_memory = peak_memory_of(launch, &usage);
		launch->status = WIFEXITED(status) ? WEXITSTATUS(status) :
						     STATUS_SIGNALLED + WTERMSIG(status);
	}
	return launch->exited;
}

bool launch_wait(struct launch *launch, struct supervisor *supervisor, uint64_t timeout_ns)
{
	struct pollfd signals = { .fd = supervisor->signal_fd, .events = POLLIN };
	uint64_t start_ns = clock_monotonic_ns(), waited_ns = 0;

	while (!launch_reap(launch) && waited_ns < timeout_ns) {
		poll(&signals, 1,
		     (int)(MIN(timeout_ns - waited_ns, NS_PER_SECOND) / NS_PER_MS) + 1);
		if (supervisor_read_signals(supervisor))
			return launch_reap(launch);
		waited_ns = clock_monotonic_ns() - start_ns;
	}
	return launch->exited;
}

void launch_survivors(const struct launch *launch, descendant_vec *out)
{
	if (has_children())
		proc_descendants(&launch->earlier, out);
}

/* Signal the command and its descendants in our session. Returns how many there are. */
static size_t signal_family(const struct launch *launch, int number)
{
	auto_vec descendant_vec family = { 0 };
	uint32_t session = getsid(0);
	size_t count = 0;

	launch_survivors(launch, &family);
	if (!launch->exited) {
		/* If the command has called setsid(), its family is in that session, not ours. */
		session = getsid(launch->pid);
		count += kill(launch->pid, number) == 0;
	}
	vec_for_each(process, &family) {
		if (process->pid != (uint32_t)launch->pid && process->session == session)
			count += kill((pid_t)process->pid, number) == 0;
	}
	return count;
}

void launch_end(struct launch *launch, struct supervisor *supervisor)
{
	uint64_t grace_ns = supervisor->stop_signal ? GRACE_AFTER_SIGNAL_NS : GRACE_NS;
	uint64_t deadline_ns = clock_monotonic_ns() + grace_ns;
	unsigned int stop_count = supervisor->stop_count;

	if (!supervisor->from_terminal)
		signal_family(launch, supervisor->stop_signal ?: SIGTERM);
	if (launch_wait(launch, supervisor, grace_ns))
		deadline_ns = MIN(deadline_ns, clock_monotonic_ns() + GRACE_NS);
	while (supervisor->stop_count == stop_count && clock_monotonic_ns() < deadline_ns &&
	       signal_family(launch, 0))
		usleep(STRAGGLER_POLL_US);
	/* Repeat the kill, since a process may fork between the listing and the signal. */
	deadline_ns = clock_monotonic_ns() + GRACE_NS;
	while (signal_family(launch, SIGKILL) && clock_monotonic_ns() < deadline_ns) {
		usleep(STRAGGLER_POLL_US);
		launch_reap(launch);
	}
	launch_wait(launch, supervisor, UINT64_MAX);
}

void launch_fini(struct launch *launch)
{
	if (launch->pid && !launch->exited) {
		kill(launch->pid, SIGKILL);
		waitpid(launch->pid, NULL, 0);
	}
	if (launch->pid)
		release_fd(&launch->exec_fd);
	if (launch->kb_before_exec)
		munmap(launch->kb_before_exec, sizeof(uint64_t));
	vec_fini(&launch->earlier);
}
