/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_JIT_LISTING_H
#define UNWIND_JIT_LISTING_H

/* What a map's line shows of an interrupted function whose code is not at hand. */

#include "unwind/cache.h"
#include "unwind/cursor.h"

enum listed_frame {
	LISTED_UNKNOWN,
	LISTED_FRAMELESS, /* its return address is where the call left it */
	LISTED_RETURN_ON_STACK, /* and in no register, though its frame may be half made */
	LISTED_RECORD_AT_FP,
	LISTED_FP_IN_FLUX, /* the frame pointer may point at no record at all */
};

enum listed_frame jit_listed_frame(struct rule_cache *cache, struct cursor *cursor);

#endif
