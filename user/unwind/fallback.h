/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_FALLBACK_H
#define UNWIND_FALLBACK_H

/*
 * Steps out of a frame that CFI does not describe. A function that sets up no frame pointer leaves
 * its caller's in the register, and following that skips the caller. So each way here needs
 * evidence, and the stack ends where there is none.
 */

#include "unwind/cache.h"
#include "unwind/cursor.h"

/* @key is the frame's, and @callee_key that of the frame before it, or 0. A step sets @method. */
enum stack_end fallback_step(struct rule_cache *cache, struct cursor *cursor, uint32_t key,
			     uint32_t callee_key, uint8_t *method);

#endif
