// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Kernel work: each round forks a child that writes, reads and removes a file in $TMPDIR.
 * Usage: forks_and_files ROUNDS [STACK_DEPTH [DEVICE]]; every fifth round writes to DEVICE.
 */

#include <alloca.h>
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEEPEST 200
#define FRAME_BYTES 256
#define PAGE_BYTES 4096

static void use_a_file(void)
{
	static char block[4096];
	int fd = open("forks_and_files", O_RDWR | O_CREAT, 0600);

	for (off_t i = 0; i < 64; i++) {
		if (write(fd, block, sizeof(block)) < 0 ||
		    pread(fd, block, sizeof(block), i * (off_t)sizeof(block)) < 0)
			err(1, "forks_and_files");
	}
	close(fd);
	unlink("forks_and_files");
}

static __attribute__((noinline)) void run_rounds(int rounds, int device)
{
	while (rounds--) {
		int status;

		if (fork() == 0) {
			use_a_file();
			_exit(0);
		}
		if (wait(&status) < 0 || status)
			errx(1, "a round failed");
		if (device >= 0 && rounds % 5 == 0 && write(device, "", 1) != 1)
			err(1, "cannot write to the device");
	}
}

static __attribute__((noinline)) int descend(int depth, int rounds, int device)
{
	volatile char frame[FRAME_BYTES];

	frame[0] = 0;
	if (depth) {
		descend(depth - 1, rounds, device);
	} else {
		/* Frames that straddled two pages at only one depth would cost each fork a fault. */
		volatile char *page_top = alloca((uintptr_t)frame % PAGE_BYTES + 1);

		*page_top = 0;
		run_rounds(rounds, device);
	}
	return frame[0];
}

int main(int argc, char **argv)
{
	const char *folder = getenv("TMPDIR");
	int device = argc > 3 ? open(argv[3], O_WRONLY) : -1;

	if (argc < 2 || !folder || chdir(folder) < 0 || (argc > 3 && device < 0))
		errx(2, "usage: TMPDIR=FOLDER forks_and_files ROUNDS [STACK_DEPTH [DEVICE]]");
	/* The same pages are mapped at any depth, so that each fork has the same work to do. */
	descend(DEEPEST, 0, device);
	return descend(argc > 2 ? atoi(argv[2]) : 0, atoi(argv[1]), device);
}
