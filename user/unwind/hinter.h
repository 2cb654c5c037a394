/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_HINTER_H
#define UNWIND_HINTER_H

/*
 * Decides which hints (model/hints.h) to give, from the stacks that have been unwound. A block of code is
 * vouched for once it is on a stack, if all its CFI allows. A binary is trusted until one of its callers
 * turns out to have no frame record, or a stack ends in it for want of what was left out. After the latter,
 * that process gets no hints at all.
 */

#include "unwind/processes.h"

struct hinted_process;

/* Set the first three fields, and leave the rest zero. */
struct hinter {
	struct stack_hints *hints;
	const struct code *code;
	void *const *cache; /* the cached unwinder's */

	/* Private. */
	byte_vec omits_records; /* by binary */
	struct map verdicts; /* on blocks of code, by binary and offset */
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

/* A stack of @pid has ended at @frame with END_LEFT_OUT. */
void hinter_note_failure(struct hinter *hinter, int32_t pid, uint32_t frame);

/* Withdraw the hints that @event outdates. */
void hinter_follow(struct hinter *hinter, const struct event *event);

#endif
