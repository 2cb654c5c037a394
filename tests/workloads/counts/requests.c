// SPDX-License-Identifier: GPL-2.0-or-later
/* A server with a thread for each request, which talks over a socket. Usage: requests COUNT */

#include <err.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "burn.h"

BURNER(parse)
BURNER(reply)

static void *serve(void *argument)
{
	int fd = *(int *)argument;
	char text[2048];

	if (read(fd, text, sizeof(text)) < 0)
		err(1, "read");
	parse(6000);
	reply(14000);
	if (write(fd, text, sizeof(text)) < 0)
		err(1, "write");
	close(fd);
	return NULL;
}

int main(int argc, char **argv)
{
	static char text[2048];

	for (unsigned long left = argc > 1 ? number(argv[1]) : 0; left; left--) {
		pthread_t thread;
		int ends[2];

		if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0 ||
		    pthread_create(&thread, NULL, serve, &ends[1]) ||
		    write(ends[0], text, sizeof(text)) < 0 || read(ends[0], text, sizeof(text)) < 0)
			err(1, "request");
		pthread_join(thread, NULL);
		close(ends[0]);
	}
	return 0;
}
