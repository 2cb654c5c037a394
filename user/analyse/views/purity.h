/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_PURITY_H
#define ANALYSE_VIEWS_PURITY_H

/* Purity: how much more often than by chance a thread's sample repeats its last one's function. */

#include "analyse/views/profile.h"

/*
 * For each entry from @first on, its function's share of its thread's samples; 0 for THREAD_FOLDED.
 * The caller frees the array.
 */
double *purity_chances(const struct profile *profile, size_t first);

/* Of @samples, @repeats followed one in the same function; chance would give @expected. */
double purity_of(uint64_t samples, uint64_t repeats, double expected);

#endif
