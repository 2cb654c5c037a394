/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_STAGE_H
#define UNWIND_STAGE_H

/*
 * The stack stage turns each event's raw stack into a stack id. It follows MAP, FORK, EXEC and EXIT
 * to know each process's mappings, gives each MAP its binary, and passes every event on.
 * unwind/unwinder.h has the overview.
 */

#include "elf/symbols/files.h"
#include "model/code.h"
#include "model/forecast.h"
#include "model/hints.h"
#include "model/sink.h"
#include "unwind/unwinder.h"

struct stack_stage;

/*
 * The arguments must outlive it. A NULL @unwinder is the cached one. The architecture is that of
 * @code at the time of each sample.
 */
struct stack_stage *stack_stage_new(const struct unwinder *unwinder, struct code *code,
				    struct elf_files *files, struct sink *next);
void stack_stage_free(struct stack_stage *stage);

/* For --call-graph fp: follow the frame pointer wherever nothing else gives a caller. */
void stack_stage_trust_frame_pointers(struct stack_stage *stage, struct facts *facts);

/* Keep @hints, which may be NULL and must outlive the stage, up to date from the stacks that it sees. */
void stack_stage_give_hints(struct stack_stage *stage, struct stack_hints *hints);

/* Call it at most once. They are the stage's. NULL if @count is 0, or the unwinder is not the cached one. */
struct scouts *stack_stage_add_scouts(struct stack_stage *stage, size_t count);

struct sink *stack_stage_sink(struct stack_stage *stage);

#endif
