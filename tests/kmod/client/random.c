// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * kmtest random SEED CALLS: threads make random calls on files that they share. Any result will
 * do; the kernel's log and the next session are the judges. Prints how many sessions started.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client.h"

#define NR_THREADS 4
#define NR_FILES 2

struct shared {
	int files[NR_FILES];
	int marks;
	int cgroup;
	unsigned long calls;
	unsigned long starts;
};

struct fuzzer {
	struct shared *shared;
	uint64_t random;
};

static uint64_t below(struct fuzzer *fuzzer, uint64_t bound)
{
	return next_random(&fuzzer->random) % bound;
}

/* Small numbers, powers of two and their neighbours. */
static uint64_t awkward(struct fuzzer *fuzzer)
{
	return (1ULL << below(fuzzer, 64)) + below(fuzzer, 3) - 1;
}

static void fill_counter(struct fuzzer *fuzzer, struct pmcsample_counter *counter)
{
	counter->event.type = below(fuzzer, 16) ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE;
	counter->event.config = below(fuzzer, PERF_COUNT_SW_DUMMY);
	counter->flags = below(fuzzer, 4) ? 0 : below(fuzzer, 2 * PMCSAMPLE_COUNTER_FREQUENCY);
	if (counter->flags & PMCSAMPLE_COUNTER_FREQUENCY)
		counter->period = 1 + below(fuzzer, 2000);
	else if (counter->event.config <= PERF_COUNT_SW_TASK_CLOCK)
		counter->period = below(fuzzer, 2) * (200000 + below(fuzzer, 2000000));
	else
		counter->period = below(fuzzer, 4);
}

/* Valid, but for a stray word now and then: wholly random ones would never get past the checks. */
static void set_up(struct fuzzer *fuzzer, int fd)
{
	struct pmcsample_setup setup = plain_setup();
	uint32_t stray = awkward(fuzzer);
	uint8_t mask = below(fuzzer, 4);

	setup.flags = below(fuzzer, 2 * PMCSAMPLE_SESSION_WAITS) & ~PMCSAMPLE_SESSION_TALLY;
	setup.flags |= below(fuzzer, 2) * PMCSAMPLE_SESSION_HINTS;
	setup.target = below(fuzzer, PMCSAMPLE_TARGET_CGROUP + 1);
	if (setup.target)
		setup.target_id = setup.target == PMCSAMPLE_TARGET_CGROUP ? fuzzer->shared->cgroup :
									    getppid();
	setup.cpu_mask = mask ? (uintptr_t)&mask : 0;
	setup.cpu_mask_bytes = !!mask;
	setup.max_stack_bytes = awkward(fuzzer) % (1 << 20);
	setup.buffer_bytes = 1 + awkward(fuzzer) % (1 << 18);
	setup.nr_counters = 1 + below(fuzzer, PMCSAMPLE_MAX_COUNTERS);
	for (unsigned int i = 0; i < setup.nr_counters; i++)
		fill_counter(fuzzer, &setup.counters[i]);
	if (!below(fuzzer, 8)) {
		setup.flags &= PMCSAMPLE_SESSION_IDLE | PMCSAMPLE_SESSION_PAUSED;
		setup.flags |= PMCSAMPLE_SESSION_TOTALS;
		for (unsigned int i = 0; i < setup.nr_counters; i++)
			setup.counters[i].period = setup.counters[i].flags = 0;
	}
	if (!below(fuzzer, 3))
		memcpy((uint32_t *)&setup + below(fuzzer, sizeof(setup) / 4), &stray,
		       sizeof(stray));
	ioctl(fd, PMCSAMPLE_SETUP, &setup);
}

static void any_ioctl(struct fuzzer *fuzzer, int fd)
{
	uint64_t bytes[sizeof(struct pmcsample_sleeper) / 8]; /* the largest argument */
	unsigned long command = _IOC(below(fuzzer, 4), PMCSAMPLE_IOCTL, 0x1e + below(fuzzer, 0x14),
				     below(fuzzer, sizeof(bytes)));
	static const unsigned long real[] = { PMCSAMPLE_GET_INFO,   PMCSAMPLE_SETUP,
					      PMCSAMPLE_GET_STATUS, PMCSAMPLE_NAME_ADDRESS,
					      PMCSAMPLE_PAUSE,	    PMCSAMPLE_RESUME,
					      PMCSAMPLE_READ,	    PMCSAMPLE_ADD_PROCESS,
					      PMCSAMPLE_GET_SLEEPER };

	for (size_t i = 0; i < ARRAY_SIZE(bytes); i++)
		bytes[i] = below(fuzzer, 2) ? awkward(fuzzer) : -awkward(fuzzer);
	if (below(fuzzer, 4))
		command = real[below(fuzzer, ARRAY_SIZE(real))];

	/* A bad address is low or in the kernel, so that it cannot hit this program's memory. */
	ioctl(fd, command, below(fuzzer, 8) ? (uintptr_t)bytes : below(fuzzer, 8192) - 4096);
}

static void map(struct fuzzer *fuzzer, int fd)
{
	size_t page = getpagesize();
	size_t bytes = below(fuzzer, 2) ? page : awkward(fuzzer) % (1 << 20);
	off_t offset = (off_t)(below(fuzzer, 2) ? 0 : awkward(fuzzer) * page);
	int protection = below(fuzzer, 2) ? PROT_READ : PROT_READ | PROT_WRITE;
	uint64_t *words = mmap(NULL, bytes, protection, below(fuzzer, 8) ? MAP_SHARED : MAP_PRIVATE,
			       fd, offset);

	if (words == MAP_FAILED)
		return;

	/* The control area is writable, so the module must bear any value in it. */
	for (int i = 0; protection & PROT_WRITE && i < 16; i++)
		words[below(fuzzer, 32)] = awkward(fuzzer);
	madvise(words, bytes, below(fuzzer, 2) ? MADV_DONTNEED : MADV_POPULATE_READ);
	munmap(words, bytes);
}

static void mark(struct fuzzer *fuzzer)
{
	char name[2 * PMCSAMPLE_REGION_BYTES] = "";

	for (size_t i = below(fuzzer, sizeof(name)); i--;)
		name[i] = (char)next_random(&fuzzer->random);
	if (below(fuzzer, 2))
		ioctl(fuzzer->shared->marks, PMCSAMPLE_MARK, below(fuzzer, 8) ? name : NULL);
	else
		posix_fadvise(fuzzer->shared->marks,
			      below(fuzzer, 8) ? (off_t)name : (off_t)awkward(fuzzer), -1,
			      PMCSAMPLE_MARK);
}

/* The collector is never a target, but its child is when the target is all or a cgroup. */
static void mark_in_child(struct fuzzer *fuzzer)
{
	pid_t child = fork();

	if (!child) {
		for (int i = 0; i < 200; i++)
			mark(fuzzer);
		_exit(0);
	}
	waitpid(child, NULL, 0);
}

/* Closes the old file while other threads are inside calls on it. */
static void reopen(int fd)
{
	int fresh = open(PMCSAMPLE_DEVICE, O_RDWR);

	REQUIRE(fresh >= 0 && dup2(fresh, fd) == fd);
	close(fresh);
}

static void call_once(struct fuzzer *fuzzer)
{
	struct shared *shared = fuzzer->shared;
	int fd = shared->files[below(fuzzer, NR_FILES)];
	struct pollfd waiting = { fd, POLLIN, 0 };

	switch (below(fuzzer, 100)) {
	case 0 ... 1:
		reopen(fd);
		break;
	case 2:
		ioctl(fd, PMCSAMPLE_STOP, NULL);
		break;
	case 3:
		mark_in_child(fuzzer);
		break;
	case 4 ... 19:
		set_up(fuzzer, fd);
		break;
	case 20 ... 29:
		__atomic_fetch_add(&shared->starts, !ioctl(fd, PMCSAMPLE_START, NULL),
				   __ATOMIC_RELAXED);
		break;
	case 30 ... 49:
		map(fuzzer, below(fuzzer, 8) ? fd : shared->marks);
		break;
	case 50 ... 59:
		mark(fuzzer);
		break;
	case 60 ... 64:
		poll(&waiting, 1, 1);
		break;
	default:
		any_ioctl(fuzzer, below(fuzzer, 8) ? fd : shared->marks);
	}
}

static void *call_many(void *argument)
{
	struct fuzzer *fuzzer = argument;

	for (unsigned long i = 0; i < fuzzer->shared->calls; i++)
		call_once(fuzzer);
	return NULL;
}

int random_main(int argc, char **argv)
{
	struct shared shared = {
		.marks = open(PMCSAMPLE_MARK_DEVICE, O_RDWR),
		.cgroup = open("/sys/fs/cgroup", O_RDONLY),
	};
	struct fuzzer fuzzers[NR_THREADS];
	pthread_t threads[NR_THREADS];

	REQUIRE(argc == 3 && shared.marks >= 0);
	shared.calls = strtoul(argv[2], NULL, 0) / NR_THREADS;
	for (int i = 0; i < NR_FILES; i++)
		shared.files[i] = open(PMCSAMPLE_DEVICE, O_RDWR);
	for (int i = 0; i < NR_THREADS; i++) {
		fuzzers[i] =
			(struct fuzzer){ &shared, strtoull(argv[1], NULL, 0) * NR_THREADS + i };
		REQUIRE(!pthread_create(&threads[i], NULL, call_many, &fuzzers[i]));
	}
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("{\"starts\": %lu}\n", shared.starts);
	return 0;
}
