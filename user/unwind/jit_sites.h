/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_JIT_SITES_H
#define UNWIND_JIT_SITES_H

/*
 * The instructions at an address that may be in generated code, and what they show. Such code is
 * replaced as the program runs, so a finding is kept under the bytes around its address.
 */

#include "unwind/cache.h"

/* How far from an address its function is followed. */
#define JIT_REACH 16384

/* Of the process in hand. */
struct jit_habits jit_habits(const struct rule_cache *cache);

bool jit_is_generated(struct rule_cache *cache, const struct place *place);
bool jit_returns_to_generated(struct rule_cache *cache, uint64_t return_address);

/*
 * The code within @reach of @address. A file's code has the file's own addresses.
 * False if it is not at hand. @site is valid until the next call of any function here.
 */
bool jit_site(struct rule_cache *cache, uint64_t address, bool is_return, uint64_t reach,
	      struct code_site *site);

/* False if the code is not at hand. */
bool jit_site_frame(struct rule_cache *cache, uint64_t address, bool is_return,
		    struct jit_frame *frame);

/* The name and @start that a map or a jitdump has for the generated code at @address; or NULL. */
const char *jit_listed_name(struct rule_cache *cache, uint64_t address, uint64_t *start);

/* False when @address is in no code, or its code shows that nothing returns there. */
bool jit_may_be_returned_to(struct rule_cache *cache, uint64_t address);

#endif
