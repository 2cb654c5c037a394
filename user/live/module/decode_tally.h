/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MODULE_DECODE_TALLY_H
#define LIVE_MODULE_DECODE_TALLY_H

/* The records of the emulator's plugin, as events. Each has at least the size of its structure. */

#include "live/tracker.h"
#include "pmcsample_tally.h"

/* For one run. A zeroed one is empty. */
struct tally_decoder {
	id_vec blocks; /* the catalog's, by the plugin's numbers */
	vec_of(struct block_count) counts;
};

void tally_decoder_fini(struct tally_decoder *decoder);

int decode_tally_block(struct tally_decoder *decoder, struct tracker *tracker,
		       const struct pmctally_block *record, struct error *err);

/* @domain and @region are the names of those in @record. */
int decode_tally_counts(struct tally_decoder *decoder, struct tracker *tracker,
			const struct pmctally_counts *record, uint32_t domain, uint32_t region,
			struct error *err);

#endif
