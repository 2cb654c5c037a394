/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_DECODER_H
#define LIVE_DECODER_H

/* Turns packets, live or saved, into events in time order. It trusts none of their bytes. */

#include "live/backend.h"
#include "util/heap.h"

struct decoder {
	struct tracker tracker;
	struct packets spent; /* read to their end; the caller takes and frees them */
	struct scouts *scouts; /* optional: set it before the first packet */

	/* Private. */
	const struct backend *backend;
	void *decoding; /* the backend's context; NULL between runs */
	struct pool *pool; /* a thread for each scout */
	struct mappings_reader mappings;
	/* Each CPU's records and the tally's, then the mappings and /proc's, the samples, the meters. */
	vec_of(struct lane) lanes;
	struct heap waiting; /* the lanes that have records, by a time no later than their next */
};

/* It must not move afterwards. */
void decoder_init(struct decoder *decoder, const struct backend *backend, struct catalog *catalog,
		  struct sink *sink);
void decoder_fini(struct decoder *decoder);

/* Takes @packet, also on failure. After a failure the decoder can only be released. */
int decoder_take(struct decoder *decoder, struct packet *packet, struct error *err);

/* Send what is left of a run that has no END. Returns 1 if there was such a run. */
int decoder_cut(struct decoder *decoder, struct error *err);

#endif
