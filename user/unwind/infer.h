/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_INFER_H
#define UNWIND_INFER_H

/*
 * Rules for code without CFI, found by following its instructions and watching what they do to the
 * stack pointer, the frame pointer and the link register. Unlike a blind trust in the frame
 * pointer, this knows a function that has not set one up. Each search is bounded, and changes
 * the rule only when it succeeds.
 */

#include "unwind/rule.h"
#include "unwind/explorer.h"

/* Follow the code from @site to a return. */
bool infer_from_return(const struct code_site *site, struct rule *rule);

/* The rule for @site, given a @path from it that has just returned. */
bool infer_at_return(const struct code_site *site, const struct path *path, struct rule *rule);

/* Follow the code from the function at @start to @site: for a function that never returns. */
bool infer_from_start(const struct code_site *site, uint64_t start, struct rule *rule);

/*
 * Follow the code to @site from the nearest that sets up a frame pointer. Returns that code's address,
 * or 0. It may be another function's, so check the rule against the registers.
 */
uint64_t infer_from_nearest_prologue(const struct code_site *site, struct rule *rule);

/*
 * Before version 15, clang's arm64 CFI changes only once, after the whole prologue. These two
 * describe an interrupted arm64 @site in a prologue that starts no earlier than @earliest, and one
 * that is a few instructions from a return.
 */
bool infer_in_prologue(const struct code_site *site, uint64_t earliest, struct rule *rule);
bool infer_in_epilogue(const struct code_site *site, struct rule *rule);

/* Whether @site is in the few instructions that run from the entry point @entry. */
bool is_entry_code(const struct code_site *site, uint64_t entry);

#endif
