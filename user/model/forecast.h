/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_FORECAST_H
#define MODEL_FORECAST_H

/*
 * On a large machine, one thread cannot unwind every sample. So a source may first show a round of
 * samples to the stack stage's scouts, on several threads and in any order. A scout uses only what the
 * stage knows already, and changes none of it. Its result is a forecast, which the source hands back
 * in the raw stack. The stage takes that if it still holds, and otherwise unwinds as usual. The stack is
 * the same either way, so no output depends on how many scouts there are.
 */

#include "model/event.h"
#include "util/vec.h"

struct scouts {
	size_t count;

	/* Begin a round. No event may be sent until it is over. */
	void (*brief)(struct scouts *scouts);

	/* Add the words of a forecast to @out, or nothing. Each @scout is for one thread at a time. */
	void (*forecast)(struct scouts *scouts, size_t scout, int32_t pid, int32_t tid,
			 const struct raw_stack *raw, id_vec *out);

	/* This forecast's sample comes soon, so fetch what it will need into the cache. */
	void (*expect)(const struct scouts *scouts, const uint32_t *forecast);
};

#endif
