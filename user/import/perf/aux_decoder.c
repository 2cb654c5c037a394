// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/aux_decoder.h"

#define TSC_PACKET_BITS 56

bool aux_type_has_decoder(uint32_t type)
{
	return type == AUX_ARM_SPE || (type == AUX_INTEL_PT && HAVE_LIBIPT);
}

void aux_decoder_init(struct aux_decoder *decoder, struct stream *file,
		      const struct aux_index *index, const struct aux_stream *stream)
{
	*decoder = (struct aux_decoder){ .time_ns = TIME_UNKNOWN,
					 .window = { .file = file, .stream = stream },
					 .index = index };
}

void aux_decoder_fini(struct aux_decoder *decoder)
{
	intel_pt_reset(&decoder->pt);
	aux_window_fini(&decoder->window);
}

/* Set the item's time from the hardware's clock. False if the file gives no way to. */
static bool convert_time(struct aux_decoder *decoder, uint64_t cycles)
{
	const struct time_conv *conv = &decoder->index->time_conv;
	uint64_t whole, part;

	if (!conv->is_usable)
		return false;
	if (conv->is_short)
		cycles = conv->cycles + ((cycles - conv->cycles) & conv->mask);
	whole = cycles >> conv->shift;
	part = cycles - (whole << conv->shift);
	decoder->time_ns =
		conv->zero + whole * conv->multiplier + (part * conv->multiplier >> conv->shift);
	return true;
}

static bool read_spe(struct aux_decoder *decoder)
{
	struct spe_record *record = &decoder->spe;

	while (spe_read_record(&decoder->window.bytes, record)) {
		if (!(record->addresses_given & 1U << SPE_PC)) {
			decoder->dropped_records++;
			*record = (struct spe_record){ 0 };
			continue;
		}
		decoder->item = AUX_ITEM_SPE;
		decoder->has_own_time =
			record->has_timestamp && convert_time(decoder, record->timestamp);
		decoder->unconverted_times += record->has_timestamp && !decoder->has_own_time;
		return true;
	}
	return false;
}

/* A packet has the time of the last TSC packet. */
static bool read_intel_pt(struct aux_decoder *decoder)
{
	struct intel_pt_packet *packet = &decoder->packet;

	if (!intel_pt_read_packet(&decoder->pt, &decoder->window.bytes, packet))
		return false;
	decoder->item = AUX_ITEM_INTEL_PT;
	if (packet->has_tsc) {
		uint64_t top = decoder->window.piece->clock_top;

		decoder->has_own_time = convert_time(decoder, top << TSC_PACKET_BITS | packet->tsc);
		decoder->unconverted_times += packet->is_tsc && !decoder->has_own_time;
	}
	return true;
}

bool aux_decoder_next(struct aux_decoder *decoder)
{
	bool is_spe = decoder->index->type == AUX_ARM_SPE;

	decoder->spe = (struct spe_record){ 0 };
	while (!(is_spe ? read_spe(decoder) : read_intel_pt(decoder))) {
		bool is_partial = decoder->spe.is_started || bytes_left(&decoder->window.bytes);
		enum aux_step step = aux_window_extend(&decoder->window);

		if (step == AUX_MORE)
			continue;
		decoder->dropped_records += is_spe && is_partial;
		decoder->item = AUX_ITEM_GAP;
		decoder->has_own_time = false;
		intel_pt_reset(&decoder->pt);
		return step == AUX_GAP;
	}
	if (!decoder->has_own_time)
		decoder->time_ns = decoder->window.piece->time_ns;
	decoder->items++;
	return true;
}
