// SPDX-License-Identifier: GPL-2.0-or-later
/* A map must mean the same whether it is read at once, or in pieces while it is being written. */
#include <stdlib.h>
#include <string.h>

#include "elf/symbols/jit_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void compare_at(const struct jit_map *whole, const struct jit_map *pieces, uint64_t address)
{
	const struct range *a = jit_map_find(whole, address), *b = jit_map_find(pieces, address);

	if (!a != !b || (a && (address < a->start || address >= a->end || !*a->name ||
			       a->start != b->start || strcmp(a->name, b->name) != 0)))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct jit_map *whole = jit_map_new(NULL, 0), *pieces = jit_map_new(NULL, 0);
	size_t step = size % 13 + 1;

	jit_map_feed(whole, data, size);
	for (size_t at = 0; at < size; at += step)
		jit_map_feed(pieces, data + at, MIN(step, size - at));
	for (uint64_t address = 0; address < 0x2000; address += 0x7f) {
		compare_at(whole, pieces, address);
		compare_at(whole, pieces, ~address);
	}
	jit_map_free(whole);
	jit_map_free(pieces);
	return 0;
}
