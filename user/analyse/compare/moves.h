/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_COMPARE_MOVES_H
#define ANALYSE_COMPARE_MOVES_H

/*
 * Cost that only moved between a caller and a callee. Inlining puts a callee's own count into its
 * caller's, and a tail call takes the caller off its callee's stacks. Either changes a function's
 * row from one build to the next, though the program does the same work.
 *
 * A move needs a call that only one side has, and is never more than what the other party lost.
 */

#include "analyse/compare/call_graph.h"

/*
 * By function id, how much of its change in the weighed counter only moved: in if positive, and
 * else out. The first is for own counts, and the second for counts with callees. To be freed.
 */
double *moves_of_own_counts(const struct call_graph *graph);
double *moves_with_callees(const struct call_graph *graph);

#endif
