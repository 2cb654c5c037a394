// SPDX-License-Identifier: GPL-2.0-or-later
#include "ring.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

static struct pmcsample_control *control;
static uint64_t written;
static bool is_overrun;

bool ring_open(const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		return false;
	control = mmap(NULL, 2UL * PMCTALLY_RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	return control != MAP_FAILED;
}

void ring_clear(void)
{
	control->commit = control->consumed = written = 0;
	is_overrun = false;
}

static void *ring_at(uint64_t position)
{
	return (char *)control + PMCTALLY_RING_BYTES + position % PMCTALLY_RING_BYTES;
}

void ring_write(struct pmcsample_header *record, size_t size)
{
	size_t first = MIN(size, PMCTALLY_RING_BYTES - written % PMCTALLY_RING_BYTES);

	record->size = roundup(size, PMCTALLY_ALIGNMENT);
	is_overrun |= written + record->size - control->consumed > PMCTALLY_RING_BYTES;
	if (is_overrun)
		return;
	memcpy(ring_at(written), record, first);
	memcpy(ring_at(0), (char *)record + first, size - first);
	written += record->size;
}

void ring_commit(uint64_t time_ns)
{
	for (uint64_t position = control->commit; position < written;) {
		struct pmcsample_header *record = ring_at(position);

		record->time_ns = MIN(record->time_ns, time_ns - 1);
		position += record->size;
	}
	control->commit = written;
}
