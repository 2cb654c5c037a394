/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_AUX_DECODER_H
#define IMPORT_PERF_AUX_DECODER_H

/* Decodes one AUX stream into items with times: Arm SPE records, Intel PT packets, and gaps. */

#include "import/perf/aux_window.h"
#include "import/perf/intel_pt.h"
#include "import/perf/spe.h"

enum aux_item {
	AUX_ITEM_GAP,
	AUX_ITEM_SPE,
	AUX_ITEM_INTEL_PT
};

struct aux_decoder {
	/* The current item. */
	enum aux_item item;
	uint64_t time_ns; /* or TIME_UNKNOWN */
	bool has_own_time; /* from the hardware; else it is that of the AUX record */
	struct spe_record spe;
	struct intel_pt_packet packet;

	/* Totals so far. */
	uint64_t items; /* gaps aside */
	uint64_t unconverted_times;
	uint64_t dropped_records; /* incomplete at a gap or at the end, or without a PC */

	struct aux_window window;

	/* Private. */
	const struct aux_index *index;
	struct intel_pt pt;
};

bool aux_type_has_decoder(uint32_t type);

/* @file, @index and @stream must outlive it. The index's type must have a decoder. */
void aux_decoder_init(struct aux_decoder *decoder, struct stream *file,
		      const struct aux_index *index, const struct aux_stream *stream);
void aux_decoder_fini(struct aux_decoder *decoder);

/* Step to the next item. False at the end. */
bool aux_decoder_next(struct aux_decoder *decoder);

#endif
