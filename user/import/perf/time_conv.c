// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/time_conv.h"

struct time_conv time_conv_read(struct bytes body)
{
	struct time_conv conv = { 0 };

	conv.shift = bytes_u64(&body);
	conv.multiplier = bytes_u64(&body);
	conv.zero = bytes_u64(&body);
	conv.is_usable = !body.overrun && conv.shift < 64 && conv.multiplier;
	if (bytes_left(&body)) {
		conv.cycles = bytes_u64(&body);
		conv.mask = bytes_u64(&body);
		conv.is_usable &= bytes_u8(&body) != 0; /* cap_user_time_zero */
		conv.is_short = bytes_u8(&body);
	}
	return conv;
}

bool time_conv_apply(const struct time_conv *conv, uint64_t cycles, uint64_t *out_ns)
{
	uint64_t whole, part;

	if (!conv->is_usable)
		return false;
	if (conv->is_short)
		cycles = conv->cycles + ((cycles - conv->cycles) & conv->mask);
	whole = cycles >> conv->shift;
	part = cycles - (whole << conv->shift);
	*out_ns = conv->zero + whole * conv->multiplier + (part * conv->multiplier >> conv->shift);
	return true;
}
