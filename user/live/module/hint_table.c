// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/module/hint_table.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "pmcsample.h"
#include "util/alloc.h"

#define WORD_SPAN (1ULL << PMCSAMPLE_HINT_SPAN_SHIFT)

_Static_assert(WORD_SPAN == 32ULL * HINT_BYTES, "a word has a bit for each block");

struct hint_table {
	struct stack_hints hints;
	uint64_t *words;
};

static uint64_t *word_of(const struct stack_hints *hints, uint32_t pid, uint64_t address)
{
	return &container_of(hints, struct hint_table, hints)
			->words[PMCSAMPLE_HINT_INDEX(pid, address)];
}

/* The module reads each word whole, and needs no order among them. */
static void store(uint64_t *word, uint64_t value)
{
	__atomic_store_n(word, value, __ATOMIC_RELAXED);
}

static enum hint get(const struct stack_hints *hints, uint32_t pid, uint64_t address)
{
	uint64_t word = *word_of(hints, pid, address);

	if (word >> 32 != PMCSAMPLE_HINT_TAG(pid, address))
		return HINT_NONE;
	return word >> PMCSAMPLE_HINT_BIT(address) & 1 ? HINT_VOUCHED : HINT_COVERED;
}

static void cover(struct stack_hints *hints, uint32_t pid, uint64_t start, uint64_t end)
{
	for (uint64_t at = start & -WORD_SPAN; at < end; at += WORD_SPAN) {
		if (get(hints, pid, at) == HINT_NONE)
			store(word_of(hints, pid, at), (uint64_t)PMCSAMPLE_HINT_TAG(pid, at) << 32);
	}
}

static void vouch(struct stack_hints *hints, uint32_t pid, uint64_t address)
{
	uint64_t *word = word_of(hints, pid, address);

	if (get(hints, pid, address) == HINT_COVERED)
		store(word, *word | 1U << PMCSAMPLE_HINT_BIT(address));
}

static void withdraw(struct stack_hints *hints, uint32_t pid, uint64_t start, uint64_t end)
{
	for (uint64_t at = start & -WORD_SPAN; at < end; at += WORD_SPAN) {
		if (get(hints, pid, at) != HINT_NONE)
			store(word_of(hints, pid, at), 0);
	}
}

static void *map_words(void *place, int flags, int fd, uint64_t offset)
{
	return mmap(place, PMCSAMPLE_HINTS_BYTES, PROT_READ | PROT_WRITE,
		    flags | (place ? MAP_FIXED : 0), fd, (off_t)offset);
}

static void *map_private(void *place)
{
	void *words = map_words(place, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (words == MAP_FAILED)
		memory_exhausted();
	return words;
}

void hint_table_detach(struct stack_hints *hints)
{
	map_private(container_of(hints, struct hint_table, hints)->words);
}

int hint_table_attach(struct stack_hints *hints, int fd, uint64_t offset, struct error *err)
{
	struct hint_table *table = container_of(hints, struct hint_table, hints);

	if (map_words(table->words, MAP_SHARED, fd, offset) == MAP_FAILED)
		return fail(err, errno, "cannot map the module's hints: %m");
	return 0;
}

struct stack_hints *hint_table_new(void)
{
	struct hint_table *table = alloc_one(struct hint_table);

	table->hints = (struct stack_hints){ get, cover, vouch, withdraw };
	table->words = map_private(NULL);
	return &table->hints;
}

void hint_table_free(struct stack_hints *hints)
{
	struct hint_table *table = container_of(hints, struct hint_table, hints);

	munmap(table->words, PMCSAMPLE_HINTS_BYTES);
	free(table);
}
