/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_COMPARE_SAME_FOLDED_H
#define ANALYSE_COMPARE_SAME_FOLDED_H

#include "analyse/compare/matching.h"

/*
 * Two builds may fold different functions. Give one name, on both sides, to all those that either
 * side cannot tell apart, so that they are compared as one.
 */
void folded_rename(struct profile *const profiles[SIDE_COUNT]);

#endif
