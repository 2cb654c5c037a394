/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_RULE_FINDER_H
#define UNWIND_RULE_FINDER_H

/* Works out a frame's rule from its binary. Every call is slow: the rule cache keeps the results. */

#include "elf/symbols/files.h"
#include "unwind/infer.h"

struct rule_finder_binary {
	struct cfi *cfi;
	bool is_opened;
	bool has_sought_debug_frame;
};

struct rule_finder {
	const struct unwind_arch *arch;
	struct code *code;
	struct elf_files *files;
	vec_of(struct rule_finder_binary) binaries; /* private */
};

void rule_finder_fini(struct rule_finder *finder);

void rule_finder_rule(struct rule_finder *finder, uint32_t frame, struct rule *rule);

/* The whole row, for a frame whose rule came from CFI. */
bool rule_finder_row(struct rule_finder *finder, uint32_t frame, struct cfi_row *row);

/* The code of @frame, which need not be in the catalog. False when it is not at hand. */
bool rule_finder_site(struct rule_finder *finder, const struct frame *frame,
		      struct code_site *site);

/* False when the code shows that @frame's address is no place to return to. */
bool rule_finder_may_be_returned_to(struct rule_finder *finder, const struct frame *frame);

#endif
