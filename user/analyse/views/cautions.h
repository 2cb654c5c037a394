/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_CAUTIONS_H
#define ANALYSE_VIEWS_CAUTIONS_H

/* The reasons not to trust a profile fully, in words. */

#include "analyse/views/profile.h"

/* The caution that repeats a warning of the input's, for outputs that are read without it. */
#define CAUTION_CUT "the input is incomplete: it was cut short"

/* Add to @out, for warnings_fini(), each reason why the profile should not be fully trusted. */
void profile_cautions(const struct profile *profile, warning_vec *out);

#endif
