/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_HINTER_H
#define UNWIND_HINTER_H

/*
 * Decides which hints (model/hints.h) to give, from the stacks that have been unwound. A binary is
 * trusted until one of its callers turns out to have no frame record. A process is trusted until a
 * stack that was copied by its hints fails to unwind, since that may be the hints' fault.
 */

#include "unwind/processes.h"

struct hinted_process;

/* Set the first two fields, and leave the rest zero. */
struct hinter {
	struct stack_hints *hints;
	const struct code *code;

	/* Private. */
	byte_vec omits_records; /* by binary */
	struct hinted_process *processes;
};

/* The frames that an unwinder has found of a complete stack. */
struct walked_stack {
	const struct process *process;
	const struct raw_stack *raw;
	const struct unwind_result *result;
	const uint32_t *frames; /* in the catalog, one for each of the result's */
};

/* Withdraws every hint. The hinter can then be used again. */
void hinter_fini(struct hinter *hinter);

/* Whether hinter_learn() would change anything. It changes nothing itself, so threads may share it. */
bool hinter_would_learn(const struct hinter *hinter, const struct walked_stack *stack);
void hinter_learn(struct hinter *hinter, const struct walked_stack *stack);

/* A stack of @pid that had a chain has ended early, for the reason @end. */
void hinter_note_failure(struct hinter *hinter, int32_t pid, enum stack_end end);

/* Withdraw the hints that @event outdates. */
void hinter_follow(struct hinter *hinter, const struct event *event);

#endif
