/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_SCOUTS_H
#define UNWIND_SCOUTS_H

/* The stack stage's scouts, which model/forecast.h describes. They use the cached unwinder. */

#include "model/forecast.h"
#include "unwind/hinter.h"

/* The parts of the stage that scouts read. */
struct scouted_stage {
	const struct code *code;
	const struct processes *processes;
	const struct hinter *hinter;
	const id_vec *frames_by_key;
	void *const *cache; /* the unwinder's, or NULL. Call scouts_forget() if it is replaced */
};

/* Of a complete user stack. */
struct forecast {
	uint32_t layout; /* it holds while the process's and the unwinder's are the same */
	uint32_t generation;
	uint32_t outer_stack; /* as much of it as the catalog had */
	uint32_t leaf; /* its innermost frame */
	uint16_t frame_count;
	uint8_t last_method;
	uint8_t worst_method;
	uint32_t frames[]; /* the rest, innermost first */
};

struct scouts *scouts_new(size_t count, const struct scouted_stage *stage);

/* These take NULL. */
void scouts_forget(struct scouts *scouts);
void scouts_free(struct scouts *scouts);

#endif
