// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/packet.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

struct packet *packet_new(enum packet_kind kind, uint32_t cpu, size_t size)
{
	struct packet *packet = alloc_resize(NULL, 1, sizeof(*packet) + size);

	packet->next = NULL;
	packet->header = (struct packet_header){ .kind = kind, .cpu = cpu, .size = size };
	return packet;
}

struct packet *packet_of(enum packet_kind kind, uint32_t cpu, const void *data, size_t size)
{
	struct packet *packet = packet_new(kind, cpu, size);

	if (size)
		memcpy(packet->data, data, size);
	return packet;
}

void packet_fill_from_ring(struct packet *packet, const uint8_t *ring, size_t ring_size,
			   uint64_t from)
{
	size_t size = packet->header.size, offset = from & (ring_size - 1);
	size_t before_wrap = MIN(size, ring_size - offset);

	memcpy(packet->data, ring + offset, before_wrap);
	memcpy((uint8_t *)packet->data + before_wrap, ring, size - before_wrap);
}

struct packet *packet_from_ring(enum packet_kind kind, uint32_t cpu, const uint8_t *ring,
				size_t ring_size, uint64_t from, uint64_t to)
{
	struct packet *packet = packet_new(kind, cpu, MIN(to - from, ring_size));

	packet_fill_from_ring(packet, ring, ring_size, from);
	return packet;
}

void packets_add(struct packets *packets, struct packet *packet)
{
	packet->next = NULL;
	*(packets->first ? &packets->last->next : &packets->first) = packet;
	packets->last = packet;
}

struct packet *packets_take(struct packets *packets)
{
	struct packet *packet = packets->first;

	if (packet)
		packets->first = packet->next;
	return packet;
}

void packets_fini(struct packets *packets)
{
	while (packets->first)
		free(packets_take(packets));
}
