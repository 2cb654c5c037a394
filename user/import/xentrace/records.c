// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/xentrace/records.h"

#include <inttypes.h>

#include "util/bytes.h"

#define HAS_TSC (1U << 31)
#define WORDS_SHIFT 28
#define CODE_MASK ((1U << WORDS_SHIFT) - 1)

#define BLOCK_MAGIC (2U << WORDS_SHIFT | XEN_CPU_CHANGE)
#define BLOCK_HEADER_SIZE 12
#define MAX_RECORD_SIZE (12 + 4 * XEN_MAX_WORDS)
#define BUFFER_SIZE 16384

struct xen_block {
	uint64_t start; /* of its records */
	uint32_t size;
	uint32_t cpu;
};

/* One CPU's place in the file. */
struct xen_cpu {
	struct xen_record record; /* the next one */
	uint64_t blocks_left;
	vec_of(struct xen_block)
		passed; /* its blocks that were met while looking for another CPU's */
	size_t passed_at;
	uint64_t offset; /* of unread.at */
	uint64_t block_end;
	byte_vec buffer;
	struct bytes unread;
};

bool xen_starts_with_block(const uint8_t *head, size_t size)
{
	struct bytes bytes = bytes_over(head, size);

	return bytes_u32(&bytes) == BLOCK_MAGIC;
}

static int fail_corrupt(struct error *err, uint64_t offset, const char *what)
{
	return fail(err, EBADMSG,
		    "corrupt xentrace data at offset %" PRIu64 ": %s; 'head -c %" PRIu64
		    "' keeps what comes before",
		    offset, what, offset);
}

/* Read the header at *@offset, and step over its block. Returns 1, or 0 if the file ends first. */
static int read_block(struct xen_records *records, uint64_t *offset, struct xen_block *out,
		      struct error *err)
{
	uint8_t header[BLOCK_HEADER_SIZE];
	struct bytes bytes = bytes_over(
		header, stream_read_at(records->stream, *offset, sizeof(header), header));
	uint32_t magic = bytes_u32(&bytes);

	out->cpu = bytes_u32(&bytes);
	out->size = bytes_u32(&bytes);
	out->start = *offset + sizeof(header);
	if (bytes.overrun)
		return 0;
	if (magic != BLOCK_MAGIC)
		return fail_corrupt(err, *offset, "a CPU-change header should be here");
	if (out->cpu >= MAX_CPUS)
		return fail_corrupt(err, *offset, "the CPU's number is past the limit of 8191");
	if (out->size % sizeof(uint32_t))
		return fail_corrupt(err, *offset, "the window's length is not a multiple of 4");
	*offset = out->start + out->size;
	return 1;
}

/* Knowing how many blocks a CPU has saves searching the rest of the file after its last. */
static int count_blocks(struct xen_records *records, struct error *err)
{
	struct xen_block block;
	uint64_t offset = 0;
	int found;

	while ((found = read_block(records, &offset, &block, err)) > 0)
		vec_slot(&records->cpus, block.cpu)->blocks_left += block.size != 0;
	records->cut = offset != records->stream->size;
	records->whole_to = MIN(offset, records->stream->size);
	return found;
}

static int enter_next_block(struct xen_records *records, struct xen_cpu *cpu, struct error *err)
{
	struct xen_block block;

	while (cpu->passed_at == cpu->passed.count) {
		if (read_block(records, &records->scanned_to, &block, err) <= 0 ||
		    block.cpu >= records->cpus.count)
			return fail(err, EIO, "the file changed while it was being read");
		if (block.size)
			vec_push(&records->cpus.items[block.cpu].passed, block);
	}
	block = cpu->passed.items[cpu->passed_at++];
	if (2 * cpu->passed_at >= cpu->passed.count) {
		cpu->passed.count -= cpu->passed_at;
		memmove(cpu->passed.items, cpu->passed.items + cpu->passed_at,
			cpu->passed.count * sizeof(block));
		cpu->passed_at = 0;
	}
	cpu->blocks_left--;
	cpu->offset = block.start;
	cpu->block_end = block.start + block.size;
	return 0;
}

static void fill(struct xen_records *records, struct xen_cpu *cpu)
{
	size_t size = MIN(cpu->block_end - cpu->offset, BUFFER_SIZE);

	if (bytes_left(&cpu->unread) >= MIN(size, MAX_RECORD_SIZE))
		return;
	vec_reserve(&cpu->buffer, size);
	size = stream_read_at(records->stream, cpu->offset, size, cpu->buffer.items);
	cpu->unread = bytes_over(cpu->buffer.items, size);
}

/* A record without a timestamp keeps that of the one before. */
static void decode(struct bytes *bytes, struct xen_record *record)
{
	uint32_t header = bytes_u32(bytes);

	record->code = header & CODE_MASK;
	record->word_count = header >> WORDS_SHIFT & XEN_MAX_WORDS;
	if (header & HAS_TSC) {
		record->has_tsc = true;
		record->tsc = bytes_u64(bytes);
	}
	for (uint32_t i = 0; i < record->word_count; i++)
		record->words[i] = bytes_u32(bytes);
}

/* Load the CPU's next record. Returns 1, or 0 after its last. */
static int advance(struct xen_records *records, struct xen_cpu *cpu, struct error *err)
{
	size_t available;

	if (cpu->offset == cpu->block_end) {
		if (!cpu->blocks_left)
			return 0;
		if (enter_next_block(records, cpu, err) < 0)
			return error_result(err);
	}
	fill(records, cpu);
	available = bytes_left(&cpu->unread);
	decode(&cpu->unread, &cpu->record);
	if (cpu->record.code == XEN_CPU_CHANGE)
		return fail_corrupt(err, cpu->offset, "a window's length runs over the next");
	if (cpu->unread.overrun && cpu->block_end <= records->stream->size)
		return fail_corrupt(err, cpu->offset, "a record runs past its window's end");
	if (cpu->unread.overrun) {
		records->whole_to = cpu->offset;
		return 0;
	}
	cpu->offset += available - bytes_left(&cpu->unread);
	return 1;
}

int xen_records_start(struct xen_records *records, struct error *err)
{
	if (count_blocks(records, err) < 0)
		return error_result(err);
	vec_for_each(cpu, &records->cpus) {
		int found;

		cpu->record.cpu = (int32_t)(cpu - records->cpus.items);
		found = advance(records, cpu, err);
		if (found < 0)
			return found;
		if (found)
			heap_push(&records->heap,
				  (struct heap_entry){ cpu->record.tsc, cpu->record.cpu, cpu });
	}
	return 0;
}

void xen_records_fini(struct xen_records *records)
{
	vec_for_each(cpu, &records->cpus) {
		vec_fini(&cpu->passed);
		vec_fini(&cpu->buffer);
	}
	vec_fini(&records->cpus);
	heap_fini(&records->heap);
}

int xen_records_next(struct xen_records *records, struct xen_record *out, struct error *err)
{
	const struct heap_entry *least = heap_least(&records->heap);
	struct xen_cpu *cpu = least ? least->item : NULL;
	int found;

	if (!cpu)
		return 0;
	*out = cpu->record;
	found = advance(records, cpu, err);
	if (found < 0)
		return found;
	if (found)
		heap_rekey(&records->heap, cpu->record.tsc);
	else
		heap_pop(&records->heap);
	return 1;
}
