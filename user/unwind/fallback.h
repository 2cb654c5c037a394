/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_FALLBACK_H
#define UNWIND_FALLBACK_H

/*
 * Steps out of a frame that CFI does not describe. A function that sets up no frame pointer leaves
 * its caller's in the register, and following that skips the caller. So each way here needs
 * evidence, and the stack ends where there is none.
 */

#include "unwind/walk.h"

/* @frame is the one last appended to @walk, and @rule a copy of its rule. */
enum stack_end fallback_step(struct walk *walk, uint32_t frame, const struct rule *rule);

#endif
