// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/module/tally_ring.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "live/plan.h"
#include "pmcsample_tally.h"
#include "util/scope.h"

#define MEMORY_BYTES (2UL * PMCTALLY_RING_BYTES)

int tally_ring_open(struct tally_ring *ring, const char *path, struct error *err)
{
	auto_close int fd = open(path, O_RDWR | O_CLOEXEC);
	void *memory = MAP_FAILED;
	struct stat status;

	if (fd >= 0 && (fstat(fd, &status) < 0 || status.st_size != MEMORY_BYTES))
		errno = ENODEV;
	else if (fd >= 0)
		memory = mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return fail(
			err, errno,
			"cannot map the emulator's tally, %s (%m): record as root under 'pmc-vm --tally', or unset " TALLY_VARIABLE,
			path);
	ring->control = memory;
	return 0;
}

void tally_ring_close(struct tally_ring *ring)
{
	if (ring->control)
		munmap(ring->control, MEMORY_BYTES);
}

void tally_ring_drain(struct tally_ring *ring, uint32_t cpu, struct packets *out)
{
	struct pmcsample_control *control = ring->control;
	/* Acquire and release, for the same reasons as with the module's buffers. */
	uint64_t commit = control ? __atomic_load_n(&control->commit, __ATOMIC_ACQUIRE) : 0;

	if (commit == ring->consumed)
		return;
	packets_add(out, packet_from_ring(PACKET_RECORDS, cpu,
					  (const uint8_t *)control + PMCTALLY_RING_BYTES,
					  PMCTALLY_RING_BYTES, ring->consumed, commit));
	ring->consumed = commit;
	__atomic_store_n(&control->consumed, commit, __ATOMIC_RELEASE);
}
