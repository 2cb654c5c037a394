// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The guest's end of lockstep.py: mount a 9p share whose requests take no virtual time.
 *
 * Usage: relay SLOT FOLDER OPTIONS MEMORY, with the doorbell open as descriptor 3.
 * A child stays behind to carry the messages.
 */

#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <unistd.h>

#define DOORBELL_FD 3
#define RING_BYTES (3 * 4096)
#define SLOT_BYTES (1 << 20)

static void receive(int fd, void *buffer, size_t size)
{
	if (recv(fd, buffer, size, MSG_WAITALL) != (ssize_t)size)
		exit(0);
}

/* The slot is device memory, which memcpy() may not be used on. */
static void copy_words(volatile uint64_t *to, const volatile uint64_t *from, size_t size)
{
	for (size_t i = 0; i < (size + 7) / 8; i++)
		to[i] = from[i];
}

static void carry_messages(int fd, volatile uint64_t *slot, uint8_t slot_number)
{
	static uint64_t message[SLOT_BYTES / 8];
	const uint8_t ring[RING_BYTES] = { slot_number };

	for (;;) {
		uint32_t size;

		receive(fd, message, sizeof(size));
		size = (uint32_t)message[0];
		receive(fd, (char *)message + sizeof(size), size - sizeof(size));
		copy_words(slot, message, size);

		/* The whole guest stands still in this write until the reply is in the slot. */
		if (write(DOORBELL_FD, ring, sizeof(ring)) != sizeof(ring))
			err(1, "doorbell");

		size = (uint32_t)slot[0];
		copy_words(message, slot, size);
		if (write(fd, message, size) != size)
			err(1, "reply");
	}
}

int main(int argc, char **argv)
{
	char options[256];
	int ends[2];

	if (argc != 5)
		errx(2, "usage: relay SLOT FOLDER OPTIONS MEMORY");

	int slot_number = atoi(argv[1]);
	void *slot = mmap(NULL, SLOT_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
			  open(argv[4], O_RDWR), (off_t)slot_number * SLOT_BYTES);

	if (slot == MAP_FAILED)
		err(1, "%s", argv[4]);
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
		err(1, "socketpair");
	if (fork() == 0)
		carry_messages(ends[1], slot, slot_number);

	snprintf(options, sizeof(options), "trans=fd,rfdno=%d,wfdno=%d,%s", ends[0], ends[0],
		 argv[3]);
	if (mount("lockstep", argv[2], "9p", 0, options) < 0)
		err(1, "mount %s", argv[2]);
	return 0;
}
