/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_TIME_CONV_H
#define IMPORT_PERF_TIME_CONV_H

/* From the hardware's clock, as AUX data has it, to the clock of perf's records. */

#include "util/bytes.h"

/* A zeroed one converts nothing. */
struct time_conv {
	uint64_t shift;
	uint64_t multiplier;
	uint64_t zero;
	uint64_t cycles; /* with the mask: for a counter of less than 64 bits */
	uint64_t mask;
	bool is_short;
	bool is_usable;
};

/* From the body of a TIME_CONV record of either size. */
struct time_conv time_conv_read(struct bytes body);

/* False, leaving *@out_ns alone, when the file gives no way to convert. */
bool time_conv_apply(const struct time_conv *conv, uint64_t cycles, uint64_t *out_ns);

#endif
