/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MODULE_DECODE_CONTEXT_H
#define LIVE_MODULE_DECODE_CONTEXT_H

/* From the module's numbers for contexts to their names, and to the reasons for waiting in them. */

#include "model/catalog.h"
#include "pmcsample.h"

#define NUMBERED_CONTEXTS (2 * PMCSAMPLE_CONTEXT_SYSCALL_32)

/* Set the catalog, and leave the rest zero. */
struct context_decoder {
	struct catalog *catalog;

	/* Private. */
	uint32_t names[NUMBERED_CONTEXTS];
	uint8_t reasons[NUMBERED_CONTEXTS]; /* of those whose arguments do not matter */
	struct map irq_names;
};

void context_decoder_fini(struct context_decoder *decoder);
void decode_irq_name(struct context_decoder *decoder, const struct pmcsample_irq *irq);
uint32_t decode_new_context(struct context_decoder *decoder, uint64_t context);

/* A string id; or 0 for an interrupt, and for a context that is new. */
static inline uint32_t decode_known_context(const struct context_decoder *decoder, uint64_t context)
{
	return likely(context < NUMBERED_CONTEXTS) ? decoder->names[context] : 0;
}

/* A string id. */
static inline uint32_t decode_context(struct context_decoder *decoder, uint64_t context)
{
	return decode_known_context(decoder, context) ?: decode_new_context(decoder, context);
}

struct wait decode_wait(struct context_decoder *decoder, const struct pmcsample_wait *record);

#endif
