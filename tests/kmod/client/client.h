/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The least that can drive /dev/pmcsample. It shares no code with the collector. */
#ifndef KMTEST_CLIENT_H
#define KMTEST_CLIENT_H

#include <stdbool.h>
#include <stdint.h>

#include "pmcsample.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define MAX_CPUS 64

/* Ends the program with status 1 if the module has broken a promise. */
#define REQUIRE(condition) ((condition) ? (void)0 : broken(__FILE__, __LINE__, #condition))
_Noreturn void broken(const char *file, int line, const char *condition);

struct client {
	int fd;
	struct pmcsample_info info;
	struct pmcsample_layout layout;
	struct pmcsample_control *controls;
	const uint8_t *data;
};

uint64_t now_ns(void);
uint64_t next_random(uint64_t *state);

/* A valid set-up: the whole machine, counting cpu-clock, with the smallest buffers. */
struct pmcsample_setup plain_setup(void);

void client_open(struct client *client);

/* Set up and map. Returns 0, or SETUP's errno. */
int client_set_up(struct client *client, struct pmcsample_setup *setup);

/* START, STOP, PAUSE, RESUME or READ, which must succeed. Returns its time. */
uint64_t client_control(const struct client *client, unsigned long command);

struct pmcsample_status client_status(const struct client *client, int cpu);
void client_close(struct client *client);

/* The subcommands. */
int watch_main(int argc, char **argv);
int fields_main(int argc, char **argv);
int access_main(int argc, char **argv);
int starve_main(int argc, char **argv);
int random_main(int argc, char **argv);

#endif
