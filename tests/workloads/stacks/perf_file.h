/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STACKS_PERF_FILE_H
#define STACKS_PERF_FILE_H

/* Writes perf.data in its pipe format. Any failure ends the program. */

#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>

#define MAX_STACK_BYTES 32768

/* Registers are in perf's order. */
#ifdef __x86_64__
#define ARCH "x86_64"
#define REGISTER_MASK 0xff01ffULL
enum {
	SP = 7,
	PC = 8,
	REGISTER_COUNT = 17
};
#else
#define ARCH "aarch64"
#define REGISTER_MASK 0x1ffffffffULL
enum {
	LR = 30,
	SP = 31,
	PC = 32,
	REGISTER_COUNT = 33
};
#endif

struct record {
	struct perf_event_header header;
	uint8_t body[UINT16_MAX - 15];
};

/* Samples have an IP and a TID, and then the fields of @sample_type. */
FILE *perf_file_start(const char *path, uint64_t sample_type);

void record_start(struct record *record, uint32_t type);

/* Pads to whole words. */
void record_add(struct record *record, const void *data, size_t size);
void record_add_word(struct record *record, uint64_t word);
void record_write(const struct record *record, FILE *file);

#endif
