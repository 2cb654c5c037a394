/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_DECODER_H
#define LIVE_DECODER_H

/* Turns chunks, live or saved, into events in time order. It trusts none of their bytes. */

#include "live/packet.h"
#include "model/catalog.h"

/* Of the present run, so far. */
struct progress {
	uint64_t elapsed_ns;
	uint64_t samples;
	uint64_t shed_stacks;
	uint64_t lost_records;
	bool stalled; /* nothing has come for a while */
	bool ended;
};

struct decoder;

/* Both must outlive the decoder. */
struct decoder *decoder_new(struct catalog *catalog, struct sink *sink);
void decoder_free(struct decoder *decoder);

/* Takes @chunk, also on failure. After a failure the decoder can only be freed. */
int decoder_take(struct decoder *decoder, struct chunk *chunk, struct error *err);

/* A chunk that the decoder has finished with, for the caller to free; or NULL. */
struct chunk *decoder_spent(struct decoder *decoder);

/* Send what is left of a run that has no END. Returns 1 if there was such a run. */
int decoder_cut(struct decoder *decoder, struct error *err);

const struct progress *decoder_progress(const struct decoder *decoder);

/* Whether the mappings of @pid can matter in this run. */
bool decoder_follows(const struct decoder *decoder, uint32_t pid);

/* True once after mappings were missed. The remedy is a scan of /proc, as lane *@cpu. */
bool decoder_wants_scan(struct decoder *decoder, uint32_t *cpu);

/* The catalog's index for @raw, which is added if need be; or a failure. */
int raw_counter_add(const struct raw_counter *raw, struct catalog *catalog, struct error *err);

#endif
