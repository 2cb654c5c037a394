// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Never repeats itself: for ever it starts a process, with a thread, that runs in stacks of random
 * calls. Every tenth is a new copy of this program, made in the current folder.
 */

#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEPTH 24
#define STACKS 200

static volatile uint64_t sink;

/* Each call site is another frame. */
__attribute__((noipa)) static void wander(uint64_t path, int depth)
{
	if (!depth) {
		for (int i = 0; i < 20000; i++)
			sink += i;
	} else if (path & 1) {
		wander(path >> 1, depth - 1);
		sink += 1;
	} else {
		sink ^= 2;
		wander(path >> 1, depth - 1);
		sink *= 3;
	}
}

static void *work(void *unused)
{
	for (uint64_t i = 0, path = getpid(); i < STACKS; i++) {
		path = path * 6364136223846793005ULL + 1442695040888963407ULL;
		wander(path >> 32, DEPTH);
	}
	return unused;
}

static void become_a_copy(const char *name)
{
	int from = open("/proc/self/exe", O_RDONLY), to = open(name, O_WRONLY | O_CREAT, 0700);

	while (sendfile(to, from, NULL, 1 << 20) > 0)
		;
	close(to);
	execl(name, name, "once", NULL);
}

static int work_in_a_thread(void)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
}

int main(int argc, char **argv __attribute__((unused)))
{
	for (unsigned int round = 0; argc == 1; round++) {
		char name[32];

		snprintf(name, sizeof(name), "./copy%u", round);
		if (!fork()) {
			if (round % 10 == 0)
				become_a_copy(name);
			_exit(work_in_a_thread());
		}
		wait(NULL);
		unlink(name);
	}
	return work_in_a_thread();
}
