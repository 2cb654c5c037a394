/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_EXPANSION_H
#define ANALYSE_VIEWS_EXPANSION_H

/*
 * A view can be far larger than its profile: a thousand threads in one stack of a thousand frames
 * make a million rows. Each such product has a cap, in proportion to the profile's size, which is
 * its entries plus the input's stacks. docs/limits.md lists them.
 */

#include "analyse/views/profile.h"

enum expansion {
	EXPANSION_ROWS, /* or nodes of a tree */
	EXPANSION_NAME_BYTES,
	EXPANSION_FRAMES,
	EXPANSION_RUNS,
	EXPANSION_NAMESAKES
};

/* Fails, with the limit and a remedy, if a view of @profile may not have @amount of @kind. */
int expansion_check(const struct profile *profile, enum expansion kind, uint64_t amount,
		    struct error *err);

#endif
