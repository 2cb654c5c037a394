/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_COMPARE_SAME_FUNCTIONS_H
#define ANALYSE_COMPARE_SAME_FUNCTIONS_H

/* Which functions two profiles share, though they were rebuilt, cloned or put in another binary. */

#include "analyse/views/profile.h"

enum side {
	SIDE_BASE,
	SIDE_NEW,
	SIDE_COUNT
};

/*
 * Fill @ids, by side and function, with numbers that are equal for functions that are the same.
 * It renames and merges the profiles' functions, so that a compiler's clone counts as its original.
 */
int same_functions_find(struct profile *const profiles[SIDE_COUNT], id_vec ids[SIDE_COUNT],
			struct error *err);

#endif
