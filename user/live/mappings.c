// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/mappings.h"

#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <time.h>

#include "live/perf_records.h"
#include "live/refusals.h"
#include "machine/machine.h"
#include "util/file.h"
#include "util/scope.h"

/* Starting a process writes about 700 bytes of records. */
#define RING_SIZE (256U << 10)
#define SMALL_RING_SIZE (64U << 10)
#define MANY_CPUS 64
#define LONGEST_RECORD (sizeof(struct perf_mmap2) + PATH_MAX + sizeof(struct perf_lost) + 16)
#define FORMAT_LOST (1U << 4) /* PERF_FORMAT_LOST, which older headers lack */

static int open_event(const struct mappings *mappings, const struct mappings_scope *scope,
		      pid_t tid, uint32_t cpu)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.sample_type = PERF_SAMPLE_TIME,
					.read_format = FORMAT_LOST,
					.disabled = scope->from_exec,
					.enable_on_exec = scope->from_exec,
					.inherit = !!scope->tids,
					.exclude_kernel = !!scope->tids,
					.sample_id_all = 1,
					.mmap = !scope->no_code || scope->tids,
					.mmap2 = !scope->no_code,
					.build_id = 1,
					.comm = 1,
					.comm_exec = 1,
					.task = 1,
					.ksymbol = !scope->no_code,
					.use_clockid = 1,
					.clockid = CLOCK_MONOTONIC,
					.watermark = 1,
					.wakeup_watermark = mappings->ring_size / 2 };
	int fd = event_open(&attr, tid, (int)cpu, -1);

	/* Linux has counted losses since 6.0. Before 5.12 it gives a file's inode, not its build id. */
	while (fd < 0 && errno == EINVAL && attr.build_id) {
		attr.build_id = attr.read_format != 0;
		attr.read_format = 0;
		fd = event_open(&attr, tid, (int)cpu, -1);
	}
	return fd;
}

/* Returns 0, or -1 with errno set. */
static int add_event(struct mappings *mappings, const struct mappings_scope *scope, pid_t tid,
		     uint32_t cpu)
{
	struct mapping_ring *ring = &mappings->rings.items[cpu];
	int fd = open_event(mappings, scope, tid, cpu);

	if (fd < 0)
		return errno == ENODEV || errno == ESRCH ? 0 : -1;
	if (!ring->ring.page)
		return perf_ring_open(&ring->ring, fd, mappings->ring_size, mappings->poll_fd);
	vec_push(&ring->other_fds, fd);
	return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->ring.fd);
}

static int open_ring(struct mappings *mappings, const struct mappings_scope *scope, uint32_t cpu)
{
	if (!scope->tids)
		return add_event(mappings, scope, -1, cpu);
	for (size_t i = 0; i < scope->tids->count && ids_contain(scope->cpus, cpu); i++) {
		if (add_event(mappings, scope, (pid_t)scope->tids->items[i], cpu) < 0)
			return -1;
	}
	return 0;
}

static void close_ring(struct mapping_ring *ring)
{
	vec_for_each(fd, &ring->other_fds)
		close((int)*fd);
	vec_fini(&ring->other_fds);
	perf_ring_close(&ring->ring);
	ring->lost = 0;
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

int mappings_open(struct mappings *mappings, uint32_t cpu_count, const struct mappings_scope *scope,
		  struct error *err)
{
	/* Without privilege there is little memory to lock, and only one family to follow. */
	mappings->ring_size = cpu_count > MANY_CPUS || scope->tids ? SMALL_RING_SIZE : RING_SIZE;
	mappings->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (mappings->poll_fd < 0)
		return fail(err, errno, "cannot watch for mappings: %m");
	vec_extend(&mappings->rings, cpu_count);
	for (uint32_t cpu = 0; cpu < cpu_count; cpu++) {
		if (open_ring(mappings, scope, cpu) == 0)
			continue;
		if (scope->tids)
			return refuse_for_resources(errno, err);
		if (errno == EACCES || errno == EPERM)
			return fail_refused(errno, err);
		return fail(err, errno, "cannot watch for mappings on CPU %u: %m", cpu);
	}
	return 0;
}

void mappings_close(struct mappings *mappings)
{
	vec_for_each(ring, &mappings->rings)
		close_ring(ring);
	if (mappings->rings.count)
		close(mappings->poll_fd);
	vec_fini(&mappings->rings);
}

/* Add the records that event @fd has lost to *@sum. False if the kernel does not count them. */
static bool add_lost(int fd, uint64_t *sum)
{
	struct {
		uint64_t value;
		uint64_t lost;
	} counts;

	if (read(fd, &counts, sizeof(counts)) != sizeof(counts))
		return false;
	*sum += counts.lost;
	return true;
}

/* Call it when the ring has been nearly full. If the kernel cannot count, assume a loss. */
static void report_loss(struct mapping_ring *ring, uint32_t cpu, struct packets *out)
{
	struct perf_lost record = { { PERF_RECORD_LOST, PERF_LOST_MISC_EARLY, sizeof(record) },
				    .count = 1 };
	uint64_t lost = 0;

	vec_for_each(fd, &ring->other_fds)
		add_lost((int)*fd, &lost);
	if (add_lost(ring->ring.fd, &lost))
		record.count = lost - ring->lost;
	ring->lost += record.count;
	if (record.count)
		packets_add(out, packet_of(PACKET_MAPPINGS, cpu, &record, sizeof(record)));
}

static bool drain_ring(const struct mappings *mappings, uint32_t cpu, struct packets *out)
{
	const struct perf_ring *ring = &mappings->rings.items[cpu].ring;
	uint64_t head;

	if (!ring->page || (head = perf_ring_head(ring)) == ring->page->data_tail)
		return false;
	packets_add(out, packet_from_ring(PACKET_MAPPINGS, cpu, perf_ring_data(ring), ring->size,
					  ring->page->data_tail, head));
	if (perf_ring_release(ring, head, LONGEST_RECORD))
		report_loss(&mappings->rings.items[cpu], cpu, out);
	return true;
}

bool mappings_drain(struct mappings *mappings, struct packets *out)
{
	bool any = false;

	if (mappings->rings.count)
		perf_rings_take_wakeups(mappings->poll_fd);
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
	close_ring(&mappings->rings.items[cpu]);
	/* If this fails the CPU has left again, and its next return brings another try. */
	open_ring(mappings, &(struct mappings_scope){ 0 }, cpu);
	packets_add(out, packet_of(PACKET_MAPPINGS, cpu, &lost, sizeof(lost)));
}
