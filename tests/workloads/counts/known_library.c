// SPDX-License-Identifier: GPL-2.0-or-later
/* A library for known.c to load. -DSECOND gives its function another name. */

#include "known.h"

#ifdef SECOND
FUNCTION(in_second, SPIN);
#else
FUNCTION(in_first, SPIN);
#endif
