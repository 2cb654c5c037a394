/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_STACKS_H
#define IMPORT_PERF_STACKS_H

/* From a sample's call chain, branches, registers and stack dump to what the unwinder takes. */

#include "import/perf/translator.h"

/* @raw points into @piece, the record and the translator, and is valid until the next call. */
void perf_stacks_read(struct perf_translator *translator, const struct perf_record *record,
		      const struct perf_fields *fields, struct raw_stack *raw,
		      struct stack_piece *piece);

/*
 * A deferred user chain is recorded on the way back to user mode, after the samples that refer to
 * it. Keep it when it is read, and forget it when its own turn comes.
 */
void perf_stacks_keep_deferred(struct perf_translator *translator, struct bytes body);
void perf_stacks_forget_deferred(struct perf_translator *translator, struct bytes body);

void perf_stacks_fini(struct perf_translator *translator);

#endif
