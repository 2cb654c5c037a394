/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_BORROW_CALLERS_H
#define ANALYSE_VIEWS_BORROW_CALLERS_H

#include "analyse/views/split.h"

/*
 * The emulator's tally has each instruction's count, but not its callers. Share out a function's
 * counts in the present run among the callers that its samples had. No count changes its
 * instruction. A function with no sample stays under "[unsampled]". The samples become the
 * counters' hits, which tell how sure the shares are.
 */
void borrow_callers(struct entries *entries, struct split_options options);

#endif
