/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMU_PFM_SPELLING_H
#define PMU_PFM_SPELLING_H

/* libpfm4 has wrong encodings for some common events, so the vendor's table overrules it. */

#include "pmu/encoding.h"

/* "A:B:c=1:i" as perf's "A.B,cmask=1,inv", to be freed. What is not understood joins the name. */
char *pfm_spelling_as_terms(const char *name);

/* Whether the last letter is a unit mask, as in L2_LINES_IN:S, rather than a modifier of perf's. */
bool pfm_spelling_ends_in_mask(const char *name);

/*
 * Put right @event, which is libpfm4's encoding of @name for the core @pmu. Fails if it is wrong and
 * cannot be put right, or if there is no table and the name is one of those known to be wrong.
 */
int pfm_spelling_correct(const struct pmu *pmu, const char *name, struct event_encoding *event,
			 struct error *err);

#endif
