/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_HASH_H
#define UTIL_HASH_H

/* uthash, set to treat a failed allocation as the rest of the program does. */

#include "util/alloc.h"

#define uthash_fatal(message) memory_exhausted()
#include <uthash.h>

#endif
