/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_RULE_FINDER_H
#define UNWIND_RULE_FINDER_H

/* Works out a rule from a binary. Every call is slow: the rule cache keeps the results. */

#include "unwind/go_calls.h"
#include "unwind/infer.h"
#include "unwind/unwinder.h"
#include "util/spans.h"
#include "util/vec.h"

/* An address of code, in a form that holds in any process. */
struct place {
	uint64_t offset; /* in the binary's file */
	uint32_t binary;
	bool is_return; /* else a thread was interrupted there */
};

struct rule_finder_binary {
	struct Elf *elf;
	struct cfi *cfi;
	struct go_table *go;
	struct go_calls go_calls;
	enum code_origin origin;
	bool is_opened;
	bool has_other_tables;
};

struct rule_finder {
	const struct unwind_arch *arch;
	struct binary_opener opener;
	vec_of(struct rule_finder_binary)
		binaries; /* by id; it has those of all places asked about */

	/* The rules that hold for a whole row, and their numbers from 1, by link-time address. */
	vec_of(struct rule) row_rules;
	struct span_cache rows;
};

void rule_finder_fini(struct rule_finder *finder);

enum code_origin rule_finder_origin(struct rule_finder *finder, uint32_t binary);

void rule_finder_rule(struct rule_finder *finder, const struct place *place, struct rule *rule);

/* The whole row, for a place whose rule came from CFI. */
bool rule_finder_row(struct rule_finder *finder, const struct place *place, struct cfi_row *row);

/* Register 0 passes an exception to its catcher. Only a function that throws saves it. */
static inline bool row_is_throwing(const struct cfi_row *row)
{
	return row && !row->is_signal_frame && row->registers[0].kind == CFI_SAVED_AT_CFA;
}

/* See cached_needs_only_records(). */
bool rule_finder_needs_only_records(struct rule_finder *finder, uint32_t binary, uint64_t offset,
				    uint64_t size);

/* The machine code at @place. False when it is not at hand. */
bool rule_finder_site(struct rule_finder *finder, const struct place *place,
		      struct code_site *site);

/* False when the code shows that nothing returns to @place. */
bool rule_finder_may_be_returned_to(struct rule_finder *finder, const struct place *place);

#endif
