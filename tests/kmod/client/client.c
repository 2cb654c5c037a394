// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "client.h"

_Noreturn void broken(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: not true: %s (last error: %m)\n", file, line, condition);
	exit(1);
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

uint64_t next_random(uint64_t *state)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return *state ^ *state >> 32;
}

struct pmcsample_setup plain_setup(void)
{
	return (struct pmcsample_setup){
		.abi_version = PMCSAMPLE_ABI_VERSION,
		.buffer_bytes = PMCSAMPLE_MIN_BUFFER_BYTES,
		.nr_counters = 1,
		.counters[0].event = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK },
	};
}

void client_open(struct client *client)
{
	*client = (struct client){ .fd = open(PMCSAMPLE_DEVICE, O_RDWR | O_CLOEXEC) };
	REQUIRE(client->fd >= 0);
	REQUIRE(!ioctl(client->fd, PMCSAMPLE_GET_INFO, &client->info));
	REQUIRE(client->info.abi_version == PMCSAMPLE_ABI_VERSION);
	REQUIRE(client->info.nr_cpus <= MAX_CPUS);
}

static size_t data_bytes(const struct client *client)
{
	return (size_t)client->info.nr_cpus * client->layout.buffer_bytes;
}

int client_set_up(struct client *client, struct pmcsample_setup *setup)
{
	if (ioctl(client->fd, PMCSAMPLE_SETUP, setup))
		return errno;
	client->layout = setup->layout;
	client->controls = mmap(NULL, client->layout.control_bytes, PROT_READ | PROT_WRITE,
				MAP_SHARED, client->fd, 0);
	client->data = mmap(NULL, data_bytes(client), PROT_READ, MAP_SHARED, client->fd,
			    (off_t)client->layout.data_offset);
	REQUIRE(client->controls != MAP_FAILED && client->data != MAP_FAILED);
	return 0;
}

uint64_t client_control(const struct client *client, unsigned long command)
{
	uint64_t time_ns;

	REQUIRE(!ioctl(client->fd, command, &time_ns));
	return time_ns;
}

struct pmcsample_status client_status(const struct client *client, int cpu)
{
	struct pmcsample_status status;

	memset(&status, 0xa5, sizeof(status));
	status.cpu = cpu;
	REQUIRE(!ioctl(client->fd, PMCSAMPLE_GET_STATUS, &status));
	return status;
}

void client_close(struct client *client)
{
	if (client->controls) {
		munmap(client->controls, client->layout.control_bytes);
		munmap((void *)client->data, data_bytes(client));
	}
	close(client->fd);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(int argc, char **argv);
	} commands[] = {
		{ "watch", watch_main },   { "fields", fields_main }, { "access", access_main },
		{ "starve", starve_main }, { "random", random_main },
	};

	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[1], commands[i].name))
			return commands[i].run(argc - 1, argv + 1);
	fputs("usage: kmtest watch|fields|access|starve|random [ARG...]\n", stderr);
	return 2;
}
