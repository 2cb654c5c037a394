// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/spe.h"

#include <inttypes.h>
#include <stdio.h>

#define HEADER_END 0x01
#define HEADER_TIMESTAMP 0x71
#define FIRST_PREFIX 0x20 /* headers below it have no payload */
#define LAST_PREFIX 0x3f

#define ADDRESS_BITS 56
#define ADDRESS_MASK ((1ULL << ADDRESS_BITS) - 1)

enum {
	CLASS_OTHER,
	CLASS_MEMORY,
	CLASS_BRANCH
};

struct spe_packet {
	uint8_t prefix; /* or 0 */
	uint8_t header;
	uint64_t payload;
};

static bool read_packet(struct bytes *bytes, struct spe_packet *out)
{
	struct bytes ahead = *bytes;
	size_t size;

	*out = (struct spe_packet){ .header = bytes_u8(&ahead) };
	if (out->header >= FIRST_PREFIX && out->header <= LAST_PREFIX) {
		out->prefix = out->header;
		out->header = bytes_u8(&ahead);
	}
	size = out->header < FIRST_PREFIX ? 0 : 1U << (out->header >> 4 & 3);
	bytes_copy(&ahead, size, &out->payload);
	out->payload = le64toh(out->payload);
	if (ahead.overrun)
		return false;
	*bytes = ahead;
	return true;
}

/* The top byte holds the exception level, or a tag. The kernel's addresses have bit 55 set. */
static void set_address(struct spe_record *record, unsigned int index, uint64_t payload)
{
	uint64_t address = payload & ADDRESS_MASK;

	if (index >= SPE_ADDRESS_COUNT)
		return;
	if (index != SPE_DATA_PHYSICAL && address >> (ADDRESS_BITS - 1))
		address |= ~ADDRESS_MASK;
	if (index == SPE_PC)
		record->in_kernel = payload >> 61 & 3;
	record->addresses[index] = address;
	record->addresses_given |= 1U << index;
}

static void take_packet(struct spe_record *record, const struct spe_packet *packet)
{
	unsigned int index = (packet->prefix & 3) << 3 | (packet->header & 7);
	uint8_t header = packet->header;

	if (packet->prefix > FIRST_PREFIX + 3)
		return;
	if ((header & 0xf8) == 0xb0) {
		set_address(record, index, packet->payload);
	} else if ((header & 0xf8) == 0x98 && index < SPE_LATENCY_COUNT) {
		record->latencies[index] = packet->payload;
	} else if (packet->prefix) {
		return;
	} else if ((header & 0xcf) == 0x42) {
		record->events = packet->payload;
	} else if ((header & 0xcf) == 0x43) {
		record->data_source = packet->payload;
		record->has_data_source = true;
	} else if ((header & 0xfc) == 0x64) {
		record->context = packet->payload;
		record->has_context = true;
	} else if ((header & 0xfc) == 0x48) {
		record->operation_class = header & 3;
		record->operation = packet->payload;
		record->has_operation = true;
	} else if (header == HEADER_TIMESTAMP) {
		record->timestamp = packet->payload;
		record->has_timestamp = true;
	}
}

bool spe_read_record(struct bytes *bytes, struct spe_record *record)
{
	struct spe_packet packet;

	while (read_packet(bytes, &packet)) {
		if (!packet.header)
			continue;
		record->is_started = true;
		take_packet(record, &packet);
		if (!packet.prefix && (packet.header == HEADER_END || record->has_timestamp))
			return true;
	}
	return false;
}

static const char *operation_name(const struct spe_record *record)
{
	bool low_bit = record->operation & 1;

	if (record->has_operation && record->operation_class == CLASS_MEMORY)
		return low_bit ? "store" : "load";
	if (record->has_operation && record->operation_class == CLASS_BRANCH)
		return low_bit ? "conditional-branch" : "branch";
	return "other";
}

void spe_describe(const struct spe_record *record, char *out, size_t size)
{
	static const char *const names[SPE_ADDRESS_COUNT] = { "pc", "target", "address",
							      "physical" };
	size_t used = snprintf(out, size, "%s", operation_name(record));

	for (unsigned int i = 0; i < SPE_ADDRESS_COUNT && used < size; i++) {
		if (record->addresses_given >> i & 1)
			used += snprintf(out + used, size - used, " %s=%#" PRIx64, names[i],
					 record->addresses[i]);
	}
	if (record->has_data_source && used < size)
		used += snprintf(out + used, size - used, " source=%" PRIu64, record->data_source);
	if (record->has_timestamp && used < size)
		snprintf(out + used, size - used, " timestamp=%" PRIu64, record->timestamp);
}
