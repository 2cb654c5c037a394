/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_SWEEP_H
#define UNWIND_SWEEP_H

/*
 * Rules for code without CFI from which no return can be found: it ends in a jump through a pointer,
 * or in a call that never returns. A sweep decodes the code before it, in order of address, to find a
 * place whose frame is known.
 */

#include "unwind/infer.h"

/*
 * For the last instructions before the jump of a switch: follow the code from the check of its bounds,
 * whose other way leads on to a return. Each search changes @rule only if it succeeds.
 */
bool sweep_from_branch(const struct code_site *site, struct rule *rule);

/*
 * Follow the code from the nearest start of a function that fits @sp and @fp, as they are at @site.
 * Returns that start, or 0.
 */
uint64_t sweep_from_start(const struct code_site *site, uint64_t sp, uint64_t fp,
			  struct rule *rule);

/* Whether @link was left by a call that the function at @start made, and that is over by @site. */
bool sweep_follows_own_call(const struct code_site *site, uint64_t start, uint64_t link);

#endif
