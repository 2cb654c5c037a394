/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_EXPLORER_H
#define UNWIND_EXPLORER_H

/* An explorer runs machine code on symbolic values, along each path. It steps over calls. */

#include "unwind/arch.h"

#define MAX_PENDING_PATHS 128
#define MAX_TARGETS 512
#define MAX_SAVES 4

/* An instruction, and the code around it. */
struct code_site {
	const struct unwind_arch *arch;
	struct segment text;
	uint64_t address;
	bool is_return; /* a call has been made from just before the address */
};

/* A tracked register as it was when the search began, plus an offset; or the word at that sum. */
struct value {
	enum tracked_register base; /* UNTRACKED when the value is unknown */
	bool is_loaded;
	int64_t offset;
};

#define UNKNOWN_VALUE ((struct value){ .base = UNTRACKED })

/* A store that a path has made. */
struct save {
	struct value address;
	struct value content;
};

struct path {
	uint64_t address;
	struct value registers[UNTRACKED + 1];
	struct save saves[MAX_SAVES];
	unsigned int save_count;
	int64_t highest_call; /* the stack pointer's offset at its shallowest call */
};

/* A depth-first search that takes each branch target once. */
struct explorer {
	const struct code_site *site;
	struct path path;
	struct path pending[MAX_PENDING_PATHS];
	unsigned int pending_count;
	uint64_t targets[MAX_TARGETS];
	unsigned int target_count;
	unsigned int instructions_left;
	uint64_t target; /* of the last instruction */
};

static inline bool value_equal(struct value a, struct value b)
{
	return a.base != UNTRACKED && a.base == b.base && a.is_loaded == b.is_loaded &&
	       a.offset == b.offset;
}

static inline struct value value_initial(enum tracked_register reg)
{
	return (struct value){ .base = reg };
}

static inline bool value_is_offset_from(struct value value, enum tracked_register base)
{
	return value.base == base && !value.is_loaded;
}

static inline struct value value_plus(struct value value, int64_t offset)
{
	if (value.is_loaded && offset)
		return UNKNOWN_VALUE;
	value.offset += offset;
	return value;
}

/* What @path would read at @address. */
struct value path_load(const struct path *path, struct value address);

/* Start at @address in @site's code. */
void explorer_init(struct explorer *explorer, const struct code_site *site, uint64_t address);

/* Run one instruction of the current path, and say how it went on. */
enum flow_kind explorer_step(struct explorer *explorer);

/* After a step: take up another path if this one has ended. False when none is left. */
bool explorer_carry_on(struct explorer *explorer, enum flow_kind flow);

#endif
