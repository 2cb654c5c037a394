// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/jit_memory.h"

#include <sys/uio.h>

#include "elf/locate/process_files.h"
#include "util/alloc.h"
#include "util/clock.h"

#define PAGE_BYTES 4096
#define MAX_PAGES 16384

struct jit_page {
	uint64_t asked_ns; /* when it was last read, or failed to be */
	uint64_t read_ns; /* 0 if it never was */
	uint8_t bytes[PAGE_BYTES];
};

void jit_memory_fini(struct jit_memory *memory)
{
	vec_for_each(page, &memory->pages)
		free(*page);
	vec_fini(&memory->pages);
	map_fini(&memory->page_numbers);
	vec_fini(&memory->joined);
}

static uint64_t page_key(const struct moment *moment, uint64_t address)
{
	return hash_mix(hash_mix(0, moment->life), address / PAGE_BYTES);
}

/* Whether its pid has not gone to another process. One look serves every sample before it. */
static bool is_same_process(struct jit_memory *memory, const struct moment *moment)
{
	struct moment now = { moment->pid, moment->life, clock_monotonic_ns() };

	if (memory->seen.life == moment->life && memory->seen.time_ns >= moment->time_ns)
		return true;
	if (!process_is_same(moment->pid, moment->time_ns))
		return false;
	memory->seen = now;
	return true;
}

/* Samples come in bursts, some time after they were taken, so one read serves many. */
static const uint8_t *page_at(struct jit_memory *memory, const struct moment *moment,
			      uint64_t address)
{
	uint32_t number = map_number(&memory->page_numbers, page_key(moment, address));
	struct jit_page **slot = vec_slot(&memory->pages, number - 1);
	struct jit_page *page = *slot = *slot ?: alloc_one(struct jit_page);

	if (page->asked_ns < moment->time_ns) {
		struct iovec ours = { page->bytes, PAGE_BYTES };
		struct iovec theirs = { (void *)(uintptr_t)address, PAGE_BYTES };

		page->asked_ns = clock_monotonic_ns();
		if (is_same_process(memory, moment) &&
		    process_vm_readv(moment->pid, &ours, 1, &theirs, 1, 0) > 0)
			page->read_ns = page->asked_ns;
	}
	return page->read_ns ? page->bytes : NULL;
}

bool jit_memory_read(struct jit_memory *memory, const struct moment *moment,
		     const struct code_span *span, struct segment *text)
{
	uint64_t start = span->address - span->address % PAGE_BYTES, end = start + PAGE_BYTES;

	if (memory->pages.count >= MAX_PAGES)
		jit_memory_fini(memory);
	*text = (struct segment){ page_at(memory, moment, start), start, PAGE_BYTES };
	if (!text->bytes || (span->start >= start && span->end <= end))
		return text->bytes;
	while (start > span->start && page_at(memory, moment, start - PAGE_BYTES))
		start -= PAGE_BYTES;
	while (end < span->end && page_at(memory, moment, end))
		end += PAGE_BYTES;
	memory->joined.count = 0;
	for (uint64_t at = start; at < end; at += PAGE_BYTES)
		vec_append(&memory->joined, page_at(memory, moment, at), PAGE_BYTES);
	*text = (struct segment){ memory->joined.items, start, end - start };
	return true;
}

bool jit_memory_is_fresh(const struct jit_memory *memory, const struct moment *moment,
			 uint64_t address)
{
	uint32_t number = map_get(&memory->page_numbers, page_key(moment, address));

	return number && memory->pages.items[number - 1]->read_ns >= moment->time_ns;
}
