// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/mappings.h"

#include <linux/perf_event.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "live/perf_records.h"
#include "machine/machine.h"
#include "util/file.h"
#include "util/scope.h"

/* Starting a process writes about 700 bytes of records. */
#define RING_SIZE (256U << 10)
#define SMALL_RING_SIZE (64U << 10)
#define MANY_CPUS 64
#define LONGEST_RECORD (sizeof(struct perf_mmap2) + PATH_MAX + sizeof(struct perf_lost) + 16)
#define FORMAT_LOST (1U << 4) /* PERF_FORMAT_LOST, which older headers lack */

static int open_event(const struct mappings *mappings, uint32_t cpu)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.sample_type = PERF_SAMPLE_TIME,
					.read_format = FORMAT_LOST,
					.sample_id_all = 1,
					.mmap = 1,
					.mmap2 = 1,
					.build_id = 1,
					.comm = 1,
					.comm_exec = 1,
					.task = 1,
					.ksymbol = 1,
					.use_clockid = 1,
					.clockid = CLOCK_MONOTONIC,
					.watermark = 1,
					.wakeup_watermark = mappings->ring_size / 2 };
	long fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	/* Linux has counted losses since 6.0. Before 5.12 it gives a file's inode, not its build id. */
	while (fd < 0 && errno == EINVAL && attr.build_id) {
		attr.build_id = attr.read_format != 0;
		attr.read_format = 0;
		fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	}
	return (int)fd;
}

static size_t mapped_size(const struct mappings *mappings)
{
	return getpagesize() + mappings->ring_size;
}

/* Returns 0, or -1 with errno set. */
static int open_ring(struct mappings *mappings, uint32_t cpu)
{
	auto_close int fd = open_event(mappings, cpu);
	struct epoll_event wanted = { .events = EPOLLIN | EPOLLET };
	void *page;

	if (fd < 0 || epoll_ctl(mappings->poll_fd, EPOLL_CTL_ADD, fd, &wanted) < 0)
		return -1;
	page = mmap(NULL, mapped_size(mappings), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		return -1;
	mappings->rings.items[cpu] = (struct mapping_ring){ take_fd(&fd), page, 0 };
	return 0;
}

static void close_ring(const struct mappings *mappings, struct mapping_ring *ring)
{
	if (!ring->page)
		return;
	munmap(ring->page, mapped_size(mappings));
	close(ring->fd);
	ring->page = NULL;
}

static int fail_refused(int code, struct error *err)
{
	auto_free char *level = file_read_text(PARANOID_PATH);

	if (code == EACCES && level && strtol(level, NULL, 10) > PARANOID_FOR_CAP_PERFMON)
		return fail(
			err, code,
			"kernel.perf_event_paranoid is %s, at which CAP_PERFMON cannot watch the mappings that stacks need: run as root, or use '" PARANOID_REMEDY
			"'",
			level);
	return fail(
		err, code,
		"perf_event_open is refused, and stacks need it for mappings: run as root, or allow it in the container's seccomp profile or the security module's policy");
}

int mappings_open(struct mappings *mappings, uint32_t cpu_count, struct error *err)
{
	mappings->ring_size = cpu_count > MANY_CPUS ? SMALL_RING_SIZE : RING_SIZE;
	mappings->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (mappings->poll_fd < 0)
		return fail(err, errno, "cannot watch for mappings: %m");
	vec_extend(&mappings->rings, cpu_count);
	for (uint32_t cpu = 0; cpu < cpu_count; cpu++) {
		if (open_ring(mappings, cpu) == 0 || errno == ENODEV)
			continue;
		if (errno == EACCES || errno == EPERM)
			return fail_refused(errno, err);
		return fail(err, errno, "cannot watch for mappings on CPU %u: %m", cpu);
	}
	return 0;
}

void mappings_close(struct mappings *mappings)
{
	vec_for_each(ring, &mappings->rings)
		close_ring(mappings, ring);
	if (mappings->rings.count)
		close(mappings->poll_fd);
	vec_fini(&mappings->rings);
}

/* Call it when the ring has been nearly full. If the kernel cannot count, assume a loss. */
static void report_loss(struct mapping_ring *ring, uint32_t cpu, struct packets *out)
{
	struct perf_lost record = { { PERF_RECORD_LOST, PERF_LOST_MISC_EARLY, sizeof(record) },
				    .count = 1 };
	struct {
		uint64_t value;
		uint64_t lost;
	} counts;

	if (read(ring->fd, &counts, sizeof(counts)) == sizeof(counts))
		record.count = counts.lost - ring->lost;
	ring->lost += record.count;
	if (record.count)
		packets_add(out, packet_of(PACKET_MAPPINGS, cpu, &record, sizeof(record)));
}

static bool drain_ring(const struct mappings *mappings, uint32_t cpu, struct packets *out)
{
	struct perf_event_mmap_page *page = mappings->rings.items[cpu].page;
	uint64_t head, tail;

	if (!page)
		return false;
	/* The kernel stores records before data_head: acquire, so that the copy sees them whole. */
	head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	tail = page->data_tail;
	if (head == tail)
		return false;
	packets_add(out, packet_from_ring(PACKET_MAPPINGS, cpu, (uint8_t *)page + page->data_offset,
					  mappings->ring_size, tail, head));
	/* Release: the copy must be over before the kernel sees this, and overwrites the bytes. */
	__atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
	/* Look again, since the ring may have filled during the copy. */
	if (__atomic_load_n(&page->data_head, __ATOMIC_RELAXED) - tail >
	    mappings->ring_size - LONGEST_RECORD)
		report_loss(&mappings->rings.items[cpu], cpu, out);
	return true;
}

bool mappings_drain(struct mappings *mappings, struct packets *out)
{
	struct epoll_event events[MANY_CPUS];
	bool any = false;

	/* Take the wake-ups first, so that one that comes during the drain is not lost. */
	while (mappings->rings.count &&
	       epoll_wait(mappings->poll_fd, events, MANY_CPUS, 0) == MANY_CPUS)
		;
	for (uint32_t cpu = 0; cpu < mappings->rings.count; cpu++)
		any |= drain_ring(mappings, cpu, out);
	return any;
}

void mappings_reopen(struct mappings *mappings, uint32_t cpu, struct packets *out)
{
	struct {
		struct perf_event_header header;
		uint64_t time_ns;
	} lost = { .header = { .type = PERF_RECORD_LOST, .size = sizeof(lost) } };

	if (cpu >= mappings->rings.count)
		return;
	drain_ring(mappings, cpu, out);
	close_ring(mappings, &mappings->rings.items[cpu]);
	/* If this fails the CPU has left again, and its next return brings another try. */
	open_ring(mappings, cpu);
	packets_add(out, packet_of(PACKET_MAPPINGS, cpu, &lost, sizeof(lost)));
}
