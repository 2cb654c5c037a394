/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_INTEL_PT_H
#define IMPORT_PERF_INTEL_PT_H

/* Intel PT packets, through libipt. Without that library there are none. */

#include "util/bytes.h"

struct pt_packet_decoder;

struct intel_pt_packet {
	const char *name; /* as Intel's manual has it; "ERROR" for bytes that are no packet */
	char detail[96];

	/* A TSC packet's value; for a PSB, that of the TSC packet in its group. The low 56 bits. */
	bool has_tsc;
	bool is_tsc;
	uint64_t tsc;
};

/* A zeroed one looks for a PSB packet first. */
struct intel_pt {
	struct pt_packet_decoder *decoder;
	const uint8_t *start;
	bool in_step; /* a PSB has been found, and no error since */
	uint64_t last_ip;
};

/*
 * Consume the next packet other than padding from @bytes. False when @bytes runs out first, and
 * the call is to be repeated with what follows. Until then, the bytes must stay in place.
 */
bool intel_pt_read_packet(struct intel_pt *pt, struct bytes *bytes, struct intel_pt_packet *out);

/* Release all, and start afresh: at a gap, and at the end. */
void intel_pt_reset(struct intel_pt *pt);

#endif
