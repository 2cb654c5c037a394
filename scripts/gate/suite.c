// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The workloads of "pmc-kernel-gate --suite". Usage: suite NAME ROUNDS CONTROL ACK
 *
 * Each round asks the kernel for the same work, whatever the clock says and whoever runs first.
 * Only the rounds are counted, by way of pmccollect's two --control FIFOs.
 */

#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#define BLOCK_BYTES 4096
#define PAGES 64
#define MESSAGE_BYTES 1024
#define PARENT_AREAS 64
#define AREA_PAGES 32
#define PIDS_A_NODE 64
#define SETTLING_US 100000

#define must(call) checked((long)(call), #call)

static char block[BLOCK_BYTES];
static size_t page_bytes;
static int rounds, rounds_begun;
static int control, ack;

static long checked(long result, const char *call)
{
	if (result == -1)
		err(1, "%s", call);
	return result;
}

/* RCU and the kernel's threads first get time to finish what the work so far has deferred. */
static void settle_and_tell(const char *command)
{
	char answer[8];

	usleep(SETTLING_US);
	must(write(control, command, strlen(command)));
	must(read(ack, answer, sizeof(answer)));
}

static bool next_round(void)
{
	if (!rounds_begun)
		settle_and_tell("enable\n");
	if (rounds_begun++ < rounds)
		return true;
	settle_and_tell("disable\n");
	return false;
}

static char *map(size_t bytes, int flags, int fd)
{
	char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, fd, 0);

	must(start);
	return start;
}

static void touch(volatile char *start, int pages)
{
	for (int i = 0; i < pages; i++)
		start[i * page_bytes] = 1;
}

static void send_bytes(int fd, long bytes)
{
	if (must(write(fd, block, bytes)) != bytes)
		errx(1, "a write was short");
}

static void receive_bytes(int fd, long bytes)
{
	if (must(read(fd, block, bytes)) != bytes)
		errx(1, "a read was short");
}

/* None reads the clock, whose arithmetic takes longer in some parts of a second. */
static void run_syscalls(void)
{
	int zero = must(open("/dev/zero", O_RDWR));
	struct utsname name;
	struct rlimit limit;
	struct stat status;

	while (next_round()) {
		must(syscall(SYS_getppid));
		must(syscall(SYS_getcwd, block, sizeof(block)));
		must(uname(&name));
		must(getrlimit(RLIMIT_NOFILE, &limit));
		must(syscall(SYS_fstat, zero, &status));
		must(close(must(dup(zero))));
		receive_bytes(zero, 1);
		send_bytes(zero, 1);
	}
}

static void fork_and_reap(const char *program)
{
	int status;

	if (!must(fork()))
		_exit(program && must(execl(program, "suite", NULL)));
	must(wait(&status));
	if (status)
		errx(1, "a child ended with wait status %#x", status);
}

/* Page tables are made and freed, which leaves the CPU's list of free pages with enough to fork. */
static void stock_free_pages(void)
{
	size_t table_span = page_bytes / sizeof(void *) * page_bytes;
	size_t bytes = table_span * 20 * rounds;
	volatile char *start = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must(start);
	for (size_t offset = 0; offset < bytes; offset += table_span)
		(void)start[offset];
	must(munmap((char *)start, bytes));
}

/* A pid is cheaper while it shares a node of the kernel's table with ours. */
static void skip_near_pids(void)
{
	for (int i = 0; i < PIDS_A_NODE; i++)
		fork_and_reap(NULL);
}

/*
 * Finding per-CPU memory for a child takes hundreds of instructions more on some kernels, by what
 * they allocated as they booted. Beside a parent of a server's size, that is within the limit.
 */
static void grow(void)
{
	for (int i = 0; i < PARENT_AREAS; i++) {
		char *start = map((AREA_PAGES + 1) * page_bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1);

		/* It would merge with the last one, but for this page. */
		must(mprotect(start + AREA_PAGES * page_bytes, page_bytes, PROT_NONE));
		touch(start, AREA_PAGES);
	}
}

static void fork_each_round(const char *program)
{
	skip_near_pids();
	grow();
	stock_free_pages();
	while (next_round())
		fork_and_reap(program);
}

static void run_fork(void)
{
	fork_each_round(NULL);
}

static void run_exec(void)
{
	fork_each_round("/proc/self/exe");
}

/* Fresh pages, a file's pages, and copies of those. */
static void run_faults(void)
{
	size_t bytes = PAGES * page_bytes;
	int file = must(open(".", O_RDWR | O_TMPFILE, 0600));

	must(ftruncate(file, bytes));

	char *areas[] = { map(bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1), map(bytes, MAP_SHARED, file),
			  map(bytes, MAP_PRIVATE, file) };

	while (next_round()) {
		for (int i = 0; i < 3; i++) {
			touch(areas[i], PAGES);
			must(madvise(areas[i], bytes, MADV_DONTNEED));
		}
	}
}

/* Areas that are made, split, merged and removed. */
static void run_mmap(void)
{
	while (next_round()) {
		char *start = map(3 * page_bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1);

		touch(start, 1);
		must(mprotect(start + page_bytes, page_bytes, PROT_READ));
		must(mprotect(start + page_bytes, page_bytes, PROT_READ | PROT_WRITE));
		must(munmap(start, 3 * page_bytes));
	}
}

/*
 * One file takes all the writes. A file's first one compares two of the kernel's strings, at a cost
 * that depends on where the linker put them.
 */
static void run_files(void)
{
	int fd = must(open(".", O_RDWR | O_TMPFILE, 0600));

	send_bytes(fd, 1);
	/* A new folder, since one that has had entries finds a place for the next more slowly. */
	must(mkdir("files", 0700));
	must(chdir("files"));
	while (next_round()) {
		char name[32], renamed[32];
		struct stat status;

		/* Many names, so that no one chain of a hash table decides the cost. */
		snprintf(name, sizeof(name), "new-%06d", rounds_begun);
		snprintf(renamed, sizeof(renamed), "old-%06d", rounds_begun);
		must(close(must(open(name, O_RDWR | O_CREAT | O_EXCL, 0600))));
		must(rename(name, renamed));
		must(stat(renamed, &status));
		must(unlink(renamed));

		must(ftruncate(fd, 0));
		for (off_t at = 0; at < 4 * (off_t)BLOCK_BYTES; at += BLOCK_BYTES) {
			must(pwrite(fd, block, BLOCK_BYTES, at));
			must(pread(fd, block, BLOCK_BYTES, at));
		}
	}
	must(rmdir("../files"));
}

/* True in a child that ends when its parent does, and so outside the rounds. */
static bool fork_partner(void)
{
	if (must(fork()))
		return false;
	must(prctl(PR_SET_PDEATHSIG, SIGKILL));
	return true;
}

/* A child answers each message. Of each pair of descriptors, [0] reads and [1] writes. */
static void converse(const int parent[2], const int child[2])
{
	if (fork_partner()) {
		for (;;) {
			receive_bytes(child[0], MESSAGE_BYTES);
			send_bytes(child[1], MESSAGE_BYTES);
		}
	}
	while (next_round()) {
		send_bytes(parent[1], MESSAGE_BYTES);
		receive_bytes(parent[0], MESSAGE_BYTES);
	}
}

static void run_pipes(void)
{
	int down[2], up[2];

	must(pipe(down));
	must(pipe(up));
	converse((int[]){ up[0], down[1] }, (int[]){ down[0], up[1] });
}

static void take_turn(int *turn, int mine)
{
	while (__atomic_load_n(turn, __ATOMIC_ACQUIRE) != mine) {
		if (syscall(SYS_futex, turn, FUTEX_WAIT, !mine, NULL) && errno != EAGAIN)
			err(1, "FUTEX_WAIT");
	}
	__atomic_store_n(turn, !mine, __ATOMIC_RELEASE);
	must(syscall(SYS_futex, turn, FUTEX_WAKE, 1));
}

static void run_futexes(void)
{
	int *turn = (int *)map(page_bytes, MAP_SHARED | MAP_ANONYMOUS, -1);

	if (fork_partner()) {
		for (;;)
			take_turn(turn, 1);
	}
	while (next_round())
		take_turn(turn, 0);
}

static volatile sig_atomic_t handled;

static void handle(int number __attribute__((unused)))
{
	handled++;
}

/* One signal is handled at once, and one waits until it is unblocked. */
static void run_signals(void)
{
	pid_t self = getpid();
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	must(sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handle }, NULL));
	while (next_round()) {
		must(kill(self, SIGUSR1));
		must(sigprocmask(SIG_BLOCK, &set, NULL));
		must(tgkill(self, self, SIGUSR1));
		must(sigprocmask(SIG_UNBLOCK, &set, NULL));
	}
	if (handled != 2 * rounds)
		errx(1, "%d signals were handled, of %d", handled, 2 * rounds);
}

static int loopback_socket(int type, struct sockaddr_in *address)
{
	socklen_t size = sizeof(*address);
	int fd = must(socket(AF_INET, type, 0));

	*address = (struct sockaddr_in){ .sin_family = AF_INET,
					 .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	must(bind(fd, (struct sockaddr *)address, size));
	must(getsockname(fd, (struct sockaddr *)address, &size));
	return fd;
}

static void connect_to(int fd, const struct sockaddr_in *address)
{
	must(connect(fd, (const struct sockaddr *)address, sizeof(*address)));
}

static void run_tcp(void)
{
	struct sockaddr_in address;
	int client = loopback_socket(SOCK_STREAM, &address);
	int listener = loopback_socket(SOCK_STREAM, &address);
	int server;

	must(listen(listener, 1));
	connect_to(client, &address);
	server = must(accept(listener, NULL, NULL));
	converse((int[]){ client, client }, (int[]){ server, server });
	/* A reset leaves no socket in TIME_WAIT, whose timer would fire in a later run. */
	must(setsockopt(client, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = 1 },
			sizeof(struct linger)));
}

static void run_udp(void)
{
	struct sockaddr_in client_address, server_address;
	int client = loopback_socket(SOCK_DGRAM, &client_address);
	int server = loopback_socket(SOCK_DGRAM, &server_address);

	connect_to(client, &server_address);
	connect_to(server, &client_address);
	converse((int[]){ client, client }, (int[]){ server, server });
}

/*
 * SCHED_FIFO keeps RCU's thread waiting until the end, so that what is freed when does not depend
 * on the ticks. Those that are there to measure the fair scheduler free little. For them,
 * SCHED_BATCH keeps a task that wakes from preempting its waker on some rounds and not on others.
 */
static const struct workload {
	const char *name;
	void (*run)(void);
	int policy;
} workloads[] = {
	{ "syscalls", run_syscalls, SCHED_FIFO }, { "fork", run_fork, SCHED_FIFO },
	{ "exec", run_exec, SCHED_FIFO },	  { "faults", run_faults, SCHED_FIFO },
	{ "mmap", run_mmap, SCHED_FIFO },	  { "files", run_files, SCHED_FIFO },
	{ "pipes", run_pipes, SCHED_BATCH },	  { "futexes", run_futexes, SCHED_BATCH },
	{ "signals", run_signals, SCHED_FIFO },	  { "tcp", run_tcp, SCHED_BATCH },
	{ "udp", run_udp, SCHED_BATCH },
};

int main(int argc, char **argv)
{
	const struct workload *workload = NULL;

	/* This is what "exec" runs. */
	if (argc == 1)
		return 0;
	for (size_t i = 0; i < sizeof(workloads) / sizeof(*workloads); i++) {
		if (!strcmp(argv[1], workloads[i].name))
			workload = &workloads[i];
	}
	if (!workload || argc != 5)
		errx(2, "usage: suite NAME ROUNDS CONTROL ACK");
	page_bytes = getpagesize();
	rounds = atoi(argv[2]);
	control = must(open(argv[3], O_WRONLY));
	ack = must(open(argv[4], O_RDONLY));

	struct sched_param priority = { sched_get_priority_min(workload->policy) };

	must(sched_setscheduler(0, workload->policy, &priority));
	workload->run();
	return 0;
}
