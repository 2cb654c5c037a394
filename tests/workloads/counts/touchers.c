// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * touchers PAGES [CONTROL ACK]: page faults in known places, which any machine counts exactly. A
 * thread takes PAGES, and then a child three times as many. With two FIFOs it takes PAGES between an
 * "enable" and a "disable", and twice as many on either side, and prints how often it left its CPU
 * in between. With 0 pages it reads the number.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static unsigned long pages;

static NAMED void touch(unsigned long count)
{
	size_t size = getpagesize();

	/* One page serves for all, so that memory stays small. */
	volatile char *page =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	while (count--) {
		*page = 1;
		madvise((void *)page, size, MADV_DONTNEED);
	}
}

static NAMED void *in_thread(void *unused)
{
	prctl(PR_SET_NAME, "thread");
	touch(pages);
	return unused;
}

static NAMED void in_child(void)
{
	prctl(PR_SET_NAME, "child");
	touch(3 * pages);
	_exit(0);
}

static NAMED void while_disabled(void)
{
	touch(2 * pages);
	asm volatile(""); /* no tail call, so that this stays on the stack */
}

static long switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void command(char **fifos, const char *text)
{
	char answer[16];

	if (write(open(fifos[0], O_WRONLY), text, strlen(text)) < 0 ||
	    read(open(fifos[1], O_RDONLY), answer, sizeof(answer)) <= 0)
		err(1, "%s", text);
}

int main(int argc, char **argv)
{
	pthread_t thread;
	char line[32];

	pages = number(argv[1]) ?: number(fgets(line, sizeof(line), stdin) ?: "0");
	if (argc == 4) {
		long before, after;

		while_disabled();
		command(argv + 2, "enable\n");
		before = switches();
		touch(pages);
		after = switches();
		command(argv + 2, "disable\n");
		while_disabled();
		printf("%ld\n", after - before);
		return 0;
	}
	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
	if (!fork())
		in_child();
	wait(NULL);
	return 0;
}
