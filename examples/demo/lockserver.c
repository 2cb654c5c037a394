// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A small key-value server that is slower than it should be, with its own clients. docs/waits.md finds
 * out why. It prints the requests that it served a second.
 */
#define _GNU_SOURCE
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define CLIENTS 3
#define REQUESTS 200 /* from each */
#define KEYS 1024
#define THINKING_US 500
#define SAVING_US 20000
#define BETWEEN_SAVES_US 5000

#define NAMED __attribute__((noinline))

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t table[KEYS];
static pthread_mutex_t stats_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned long served;
static atomic_int clients_left = CLIENTS;

static NAMED uint32_t increment(uint32_t key)
{
	uint32_t value;

	pthread_mutex_lock(&table_lock);
	value = ++table[key % KEYS];
	pthread_mutex_unlock(&table_lock);
	return value;
}

static NAMED unsigned long count_request(void)
{
	unsigned long count;

	pthread_mutex_lock(&stats_lock);
	count = ++served;
	pthread_mutex_unlock(&stats_lock);
	return count;
}

static void *serve(void *socket)
{
	uint32_t word;

	pthread_setname_np(pthread_self(), "worker");
	while (read(*(int *)socket, &word, sizeof(word)) == sizeof(word)) {
		word = increment(word);
		count_request();
		if (write(*(int *)socket, &word, sizeof(word)) < 0)
			err(1, "write");
	}
	return NULL;
}

/* The sleep stands for a slow disk. Returns a checksum. */
static NAMED uint32_t save_snapshot(void)
{
	uint32_t sum = 0;

	pthread_mutex_lock(&table_lock);
	for (int key = 0; key < KEYS; key++)
		sum += table[key];
	usleep(SAVING_US);
	pthread_mutex_unlock(&table_lock);
	return sum;
}

static void *keep_saving(void *checksum)
{
	pthread_setname_np(pthread_self(), "saver");
	while (clients_left) {
		*(uint32_t *)checksum = save_snapshot();
		usleep(BETWEEN_SAVES_US);
	}
	return NULL;
}

static void *ask(void *socket)
{
	pthread_setname_np(pthread_self(), "client");
	for (uint32_t key = 0, value; key < REQUESTS; key++) {
		if (write(*(int *)socket, &key, sizeof(key)) < 0 ||
		    read(*(int *)socket, &value, sizeof(value)) < 0)
			err(1, "request");
		usleep(THINKING_US);
	}
	close(*(int *)socket);
	clients_left--;
	return NULL;
}

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(void)
{
	double start = seconds();
	int sockets[CLIENTS][2];
	pthread_t thread;
	uint32_t checksum;

	pthread_create(&thread, NULL, keep_saving, &checksum);
	for (int i = 0; i < CLIENTS; i++) {
		if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets[i]) < 0)
			err(1, "socketpair");
		pthread_create(&thread, NULL, serve, &sockets[i][0]);
		pthread_create(&thread, NULL, ask, &sockets[i][1]);
	}
	while (clients_left)
		usleep(SAVING_US);
	printf("%.0f requests a second\n", CLIENTS * REQUESTS / (seconds() - start));
	return 0;
}
