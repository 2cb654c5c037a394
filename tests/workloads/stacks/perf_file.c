// SPDX-License-Identifier: GPL-2.0-or-later
#include "perf_file.h"

#include <err.h>
#include <string.h>

enum {
	RECORD_HEADER_ATTR = 64,
	RECORD_HEADER_FEATURE = 80,
	FEATURE_ARCH = 6
};

void record_start(struct record *record, uint32_t type)
{
	record->header = (struct perf_event_header){ type, PERF_RECORD_MISC_USER, 8 };
}

void record_add(struct record *record, const void *data, size_t size)
{
	uint8_t *end = (uint8_t *)record + record->header.size;
	size_t padded = (size + 7) / 8 * 8;

	memset(end, 0, padded);
	memcpy(end, data, size);
	record->header.size += padded;
}

void record_add_word(struct record *record, uint64_t word)
{
	record_add(record, &word, sizeof(word));
}

static void write_all(const void *data, size_t size, FILE *file)
{
	if (fwrite(data, size, 1, file) != 1)
		err(1, "write");
}

void record_write(const struct record *record, FILE *file)
{
	write_all(record, record->header.size, file);
}

FILE *perf_file_start(const char *path, uint64_t sample_type)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | sample_type,
		.sample_regs_user = sample_type & PERF_SAMPLE_REGS_USER ? REGISTER_MASK : 0,
		.sample_stack_user = MAX_STACK_BYTES,
	};
	const struct {
		uint32_t size;
		char name[12];
	} arch = { sizeof(arch.name), ARCH };
	FILE *file = fopen(path, "we");
	struct record record;

	if (!file)
		err(1, "%s", path);
	write_all("PERFILE2\x10\0\0\0\0\0\0", 16, file);
	record_start(&record, RECORD_HEADER_ATTR);
	record_add(&record, &attr, sizeof(attr));
	record_add_word(&record, 1);
	record_write(&record, file);
	record_start(&record, RECORD_HEADER_FEATURE);
	record_add_word(&record, FEATURE_ARCH);
	record_add(&record, &arch, sizeof(arch));
	record_write(&record, file);
	return file;
}
