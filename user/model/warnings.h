/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_WARNINGS_H
#define MODEL_WARNINGS_H

/* What the user should know, though it stops nothing. Library code adds them, and cmd/ prints. */

#include "util/vec.h"

typedef vec_of(char *) warning_vec;

/* Repeats are dropped. */
void warnings_add(warning_vec *warnings, const char *format, ...) printf_like(2, 3);

/* Leaves the list empty, and fit for use. */
void warnings_fini(warning_vec *warnings);

#endif
