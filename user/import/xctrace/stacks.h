/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_XCTRACE_STACKS_H
#define IMPORT_XCTRACE_STACKS_H

/* Binaries, frames and stacks, in each of the forms that Xcode has written. */

#include "model/catalog.h"

/* What the stacks of one document share. Set ->catalog, and zero the rest. */
struct xc_stacks {
	struct catalog *catalog;
	uint64_t offset; /* of the parser, kept up by the caller: it caps ->frames_expanded */
	uint64_t frames_expanded;
};

/* A stack whose parts are still arriving. A zeroed one is empty. */
struct xc_stack {
	id_vec frames; /* innermost first */
	uint32_t callers; /* a whole stack of the catalog, which calls those frames; or 0 */
};

/* From the attributes of a <binary>. */
uint32_t xc_binary(struct catalog *catalog, const char **attributes);

/* Intern @frame as a caller at the run-time @address. Without a @name, it goes by its address. */
uint32_t xc_frame(struct catalog *catalog, struct frame frame, uint64_t address, uint32_t name);

/* These three fail only past a limit. */
int xc_stack_add_frames(struct xc_stacks *stacks, struct xc_stack *stack, const uint32_t *frames,
			size_t count, struct error *err);
int xc_stack_add_callers(struct xc_stacks *stacks, struct xc_stack *stack, uint32_t callers,
			 struct error *err);

/* Intern @stack. Unless they are 0, @pc is its innermost address and @leaf_name names that. */
int xc_stack_finish(struct xc_stacks *stacks, const struct xc_stack *stack, uint64_t pc,
		    uint32_t leaf_name, uint32_t *out, struct error *err);

#endif
