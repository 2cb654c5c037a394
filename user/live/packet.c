// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/packet.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

struct chunk *chunk_new(enum chunk_kind kind, uint32_t cpu, size_t size)
{
	struct chunk *chunk = alloc_resize(NULL, 1, sizeof(*chunk) + size);

	chunk->next = NULL;
	chunk->header = (struct packet_header){ .kind = kind, .cpu = cpu, .size = size };
	return chunk;
}

struct chunk *chunk_of(enum chunk_kind kind, uint32_t cpu, const void *data, size_t size)
{
	struct chunk *chunk = chunk_new(kind, cpu, size);

	if (size)
		memcpy(chunk->data, data, size);
	return chunk;
}

struct chunk *chunk_from_ring(enum chunk_kind kind, uint32_t cpu, const uint8_t *ring,
			      size_t ring_size, uint64_t from, uint64_t to)
{
	size_t size = MIN(to - from, ring_size), offset = from & (ring_size - 1);
	size_t before_wrap = MIN(size, ring_size - offset);
	struct chunk *chunk = chunk_new(kind, cpu, size);

	memcpy(chunk->data, ring + offset, before_wrap);
	memcpy((uint8_t *)chunk->data + before_wrap, ring, size - before_wrap);
	return chunk;
}

void chunks_add(struct chunks *chunks, struct chunk *chunk)
{
	chunk->next = NULL;
	*(chunks->first ? &chunks->last->next : &chunks->first) = chunk;
	chunks->last = chunk;
}

struct chunk *chunks_take(struct chunks *chunks)
{
	struct chunk *chunk = chunks->first;

	if (chunk)
		chunks->first = chunk->next;
	return chunk;
}

void chunks_fini(struct chunks *chunks)
{
	while (chunks->first)
		free(chunks_take(chunks));
}
