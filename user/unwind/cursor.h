/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_CURSOR_H
#define UNWIND_CURSOR_H

/*
 * A position in a copied stack, and the steps that take it to the caller. A step returns STEP_TAKEN
 * or why the stack ends here, in which case it has not moved.
 */

#include <endian.h>
#include <string.h>

#include "unwind/arch.h"
#include "unwind/rule.h"

#define STEP_TAKEN END_UNKNOWN

/* A link of a frame chain, and the address of its record. */
struct chain_place {
	const uint64_t *link;
	uint64_t at;
};

struct cursor {
	const struct unwind_arch *arch;
	const struct raw_stack *raw;
	const struct stack_piece *piece; /* the one that was last read; never NULL */
	struct chain_place place; /* in the raw stack's chain, if it has one */
	uint64_t address_mask; /* strips arm64's pointer authentication code from an address */

	uint64_t pc;
	bool is_return; /* else the thread was interrupted at the pc */
	uint64_t known; /* a mask of the registers that hold a value */
	uint64_t registers
		[CFI_MAX_REGISTERS]; /* an unknown sp is a lower bound; an unknown fp is 0 */

	bool has_lacked_register; /* a step failed for want of one that compact rules do not restore */
	bool has_lacked_local; /* a read failed where the chain stands in for memory */
	unsigned int leaps; /* steps that did not simply go up the stack */
};

/* Where a compact rule leads. */
struct caller_state {
	uint64_t pc;
	uint64_t sp;
	uint64_t fp;
	bool sp_is_lower_bound;
};

static inline uint64_t word_load(const uint8_t *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return le64toh(word);
}

static inline bool cursor_knows(const struct cursor *cursor, unsigned int reg)
{
	return cursor->known & CFI_BIT(reg);
}

void cursor_init(struct cursor *cursor, const struct unwind_arch *arch,
		 const struct raw_stack *raw);

/* The frame pointer in the record of @place. */
static inline uint64_t chain_frame_pointer(struct chain_place place)
{
	return link_step(*place.link) ? place.at + link_step(*place.link) : 0;
}

/* Put ->place at the first link whose record is at or above @address. False if there is none. */
bool cursor_seek_link(struct cursor *cursor, uint64_t address);

bool cursor_read(struct cursor *cursor, uint64_t address, uint64_t *word);

/* The reason to give when the copy lacks a word. */
enum stack_end cursor_missing(const struct cursor *cursor);

/* A step by a compact rule, in two halves, so that @caller can be checked between them. */
enum stack_end cursor_find_caller(struct cursor *cursor, const struct rule *rule,
				  struct caller_state *caller);
void cursor_move(struct cursor *cursor, const struct caller_state *caller);

enum stack_end cursor_step_row(struct cursor *cursor, const struct cfi_row *row);
enum stack_end cursor_step_signal(struct cursor *cursor);

/*
 * A throw ends by writing the catcher's registers over those that it saved itself, all but the
 * stack pointer. After a step through such a frame, move up to the catcher's.
 */
void cursor_find_catcher(struct cursor *cursor);

#endif
