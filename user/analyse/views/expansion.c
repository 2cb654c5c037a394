// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/expansion.h"

#include <inttypes.h>

static const struct {
	const char *what;
	uint64_t base;
	uint64_t factor;
} caps[] = {
	[EXPANSION_ROWS] = { "rows or tree nodes", 1 << 22, 64 },
	[EXPANSION_NAME_BYTES] = { "bytes of names", 1 << 30, 16384 },
	[EXPANSION_FRAMES] = { "stack frames to walk", 1 << 28, 1024 },
	[EXPANSION_RUNS] = { "rows times runs", 1 << 28, 1024 },
	[EXPANSION_NAMESAKES] = { "pairs of functions with one name", 1 << 28, 1024 },
};

int expansion_check(const struct profile *profile, enum expansion kind, uint64_t amount,
		    struct error *err)
{
	const struct catalog *catalog = profile->catalog;
	uint64_t size = profile->entries.count + catalog->code.stacks.count;
	uint64_t limit = caps[kind].base + caps[kind].factor * size;

	/* A row holds a value for each counter. */
	if (kind == EXPANSION_ROWS && catalog->counters.count > FEW_COUNTERS)
		limit = limit * FEW_COUNTERS / catalog->counters.count;
	if (likely(amount <= limit))
		return 0;
	return fail(err, E2BIG,
		    "this view is past the limit of %" PRIu64
		    " %s; select less with --pid, --cpu or --time, or choose a simpler view",
		    limit, caps[kind].what);
}
