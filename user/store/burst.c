// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/burst.h"

void burst_decode(struct bytes *in, size_t slot_count, struct burst *burst)
{
	burst->count = get_below(in, MAX_BURST + 1);
	in->overrun |= !burst->count;
	if (in->overrun)
		return;
	bytes_copy(in, burst->count * sizeof(uint16_t), burst->names);
	for (size_t column = 0; column <= slot_count; column++) {
		burst->steps[column][0] = 0;
		bytes_copy(in, (burst->count - 1) * sizeof(uint16_t), &burst->steps[column][1]);
	}
}

uint64_t burst_rise(const struct burst *burst, size_t column)
{
	uint64_t rise = 0;

	for (size_t i = 1; i < burst->count; i++)
		rise += le16toh(burst->steps[column][i]);
	return rise;
}
