// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/module/ring.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "live/plan.h"
#include "pmcsample_tally.h"
#include "util/scope.h"

#define TALLY_BYTES (2UL * PMCTALLY_RING_BYTES)

bool ring_claim(const struct record_ring *ring, uint32_t cpu, struct packet **packet)
{
	/* The writer stores records before commit: acquire, so that the copy sees them whole. */
	uint64_t commit = __atomic_load_n(&ring->control->commit, __ATOMIC_ACQUIRE);
	uint64_t size = (commit & ~PMCSAMPLE_COMMIT_WRITING) - ring->consumed;

	*packet = size ? packet_new(PACKET_RECORDS, cpu, MIN(size, ring->size)) : NULL;
	return !(commit & PMCSAMPLE_COMMIT_WRITING);
}

void ring_take(struct record_ring *ring, struct packet *packet)
{
	packet_fill_from_ring(packet, ring->data, ring->size, ring->consumed);
	ring->consumed += packet->header.size;
	/* Release: the copy must be over before the writer sees this, and overwrites it. */
	__atomic_store_n(&ring->control->consumed, ring->consumed, __ATOMIC_RELEASE);
}

int ring_map_tally(struct record_ring *ring, const char *path, struct error *err)
{
	auto_close int fd = open(path, O_RDWR | O_CLOEXEC);
	void *memory = MAP_FAILED;
	struct stat status;

	if (fd >= 0 && (fstat(fd, &status) < 0 || status.st_size != TALLY_BYTES))
		errno = ENODEV;
	else if (fd >= 0)
		memory = mmap(NULL, TALLY_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return fail(
			err, errno,
			"cannot map the emulator's tally, %s (%m): record as root under 'pmc-vm --tally', or unset " TALLY_VARIABLE,
			path);
	*ring = (struct record_ring){ memory, (uint8_t *)memory + PMCTALLY_RING_BYTES,
				      .size = PMCTALLY_RING_BYTES };
	return 0;
}

void ring_unmap_tally(struct record_ring *ring)
{
	if (ring->control)
		munmap(ring->control, TALLY_BYTES);
}
