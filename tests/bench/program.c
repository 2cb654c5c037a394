// SPDX-License-Identifier: GPL-2.0-or-later
#include "program.h"

#include <err.h>

#include "pmcsample.h"
#include "util/file.h"

static void take_samples(struct program *program, const uint8_t *at, const uint8_t *end)
{
	for (const struct pmcsample_header *header; at < end; at += header->size) {
		header = (const void *)at;
		if (header->type == PMCSAMPLE_RECORD_SAMPLE)
			vec_push(&program->samples,
				 (struct sample){ ((const struct pmcsample_reading *)at)->pid,
						  program->sample_bytes.count, 0 });
		else if (header->type != PMCSAMPLE_RECORD_STACK &&
			 header->type != PMCSAMPLE_RECORD_CHAIN)
			continue;
		vec_append(&program->sample_bytes, at, header->size);
		vec_last(&program->samples)->size += header->size;
	}
}

static void take_mappings(struct program *program, const uint8_t *at, const uint8_t *end)
{
	for (const struct perf_mmap2 *map; at < end; at += map->header.size) {
		map = (const void *)at;
		if (map->header.type == PERF_RECORD_MMAP2)
			vec_push(&program->mappings, map);
	}
}

/* It has most of the samples, so the middle one is its. */
static void keep_busiest_process(struct program *program)
{
	size_t kept = 0;

	program->pid = program->samples.items[program->samples.count / 2].pid;
	vec_for_each(sample, &program->samples) {
		if (sample->pid == program->pid)
			program->samples.items[kept++] = *sample;
	}
	program->samples.count = kept;
	kept = 0;
	for (size_t i = 0; i < program->mappings.count; i++) {
		if (program->mappings.items[i]->pid == program->pid)
			program->mappings.items[kept++] = program->mappings.items[i];
	}
	program->mappings.count = kept;
}

void program_load(struct program *program, const char *path)
{
	const struct packet_header *header;

	if (file_read_all(path, SIZE_MAX / 2, &program->file) < 0)
		err(1, "%s", path);
	for (size_t at = RAW_MAGIC_SIZE; at < program->file.count;
	     at += sizeof(*header) + header->size) {
		const uint8_t *data = program->file.items + at + sizeof(*header);

		header = (const void *)(program->file.items + at);
		if (header->kind == PACKET_BEGIN)
			program->begin = (const void *)data;
		else if (header->kind == PACKET_RECORDS)
			take_samples(program, data, data + header->size);
		else if (header->kind == PACKET_MAPPINGS)
			take_mappings(program, data, data + header->size);
	}
	if (!program->samples.count || !program->begin || program->begin->counter_count != 1)
		errx(1, "%s must have samples of one counter", path);
	keep_busiest_process(program);
}
