/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HISTORY_SUMMARISE_H
#define HISTORY_SUMMARISE_H

#include "analyse/views/profile.h"
#include "history/result.h"

/*
 * Fill in what @result measured, from the @profile by function of the input @name. A counter that a
 * gate would not trust is left out, and added to @warnings with the profile's cautions. Fails if no
 * counter is left, as when a run failed or the input is cut or damaged.
 */
int result_summarise(struct result *result, struct profile *profile, const char *name,
		     struct strings *texts, warning_vec *warnings, struct error *err);

#endif
