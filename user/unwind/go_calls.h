/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_GO_CALLS_H
#define UNWIND_GO_CALLS_H

/*
 * Before Go 1.21, x86-64's systemstack and asmcgocall make no frame, so a chain of frame pointers
 * skips their caller. The program's code shows which of their few calls it was: each call to
 * systemstack passes a closure of its own, and the next call in the chain names the function.
 */

#include "elf/go/table.h"
#include "unwind/explorer.h"
#include "util/vec.h"

#define GO_FRAMELESS_CALLEES 2

struct go_call {
	uint64_t return_address;
	uint64_t caller; /* the starts of functions */
	uint64_t closure; /* 0 if unknown */
};

struct go_callee {
	uint64_t start;
	vec_of(struct go_call) calls;
};

/* The calls in one binary, found when first needed. It starts zeroed. */
struct go_calls {
	struct go_callee callees[GO_FRAMELESS_CALLEES];
};

/* The frames on either side of the one that was skipped. */
struct go_gap {
	struct code_site inner; /* in the function without a frame */
	uint64_t in_closure; /* an address in what that called; 0 if there is none */
	struct code_site outer; /* where the skipped function returns to */
};

void go_calls_fini(struct go_calls *calls);

/* Where the inner frame returns to, or 0 unless exactly one call fits. */
uint64_t go_calls_bridge(struct go_calls *calls, const struct go_table *table,
			 const struct go_gap *gap);

#endif
