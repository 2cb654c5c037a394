/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_CAUTIONS_H
#define ANALYSE_VIEWS_CAUTIONS_H

/* The reasons not to trust a profile fully, in words. */

#include "analyse/views/profile.h"

/* The caution that repeats a warning of the input's, for outputs that are read without it. */
#define CAUTION_CUT "the input is incomplete: it was cut short"

/* Add to @out, as strings to be freed, each reason why the profile should not be fully trusted. */
void profile_cautions(const struct profile *profile, text_vec *out);
void cautions_fini(text_vec *cautions);

#endif
