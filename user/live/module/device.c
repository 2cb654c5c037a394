// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/module/device.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "live/module/decode_relay.h"
#include "live/module/hint_table.h"
#include "live/module/ring_set.h"
#include "live/module/setup.h"
#include "live/module/sleepers.h"
#include "live/refusals.h"
#include "machine/rate_cap.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/scope.h"

/* If no more than one period in this many is stretched, that is not worth a warning. */
#define FEW_STRETCHED_IN 10

_Static_assert(MAX_RATE_HZ == PMCSAMPLE_MAX_RATE_HZ, "as in the ABI");

struct device {
	struct session session; /* its poll_fd is the device */
	struct pmcsample_layout layout;
	struct pmcsample_control *control;
	uint8_t *data;
	struct stack_hints *attached_hints; /* or NULL */
	struct ring_set rings;
	bool drains_by_node;
	u64_vec onlines; /* by CPU, as last seen */
	struct record_ring tally; /* zeroed without one */
	const char *names[PMCSAMPLE_MAX_WIDE_COUNTERS]; /* of the counters, by slot */
	uint32_t features;
	uint32_t sleeper_stack_bytes;
	uint64_t rate_cap; /* to put back; 0 if the session cannot lower it */
};

#define device_of(pointer) container_of(pointer, struct device, session)

int device_check_abi(const struct pmcsample_info *info, struct error *err)
{
	if (info->abi_version != PMCSAMPLE_ABI_VERSION)
		return fail(
			err, EPROTO,
			"the loaded module has ABI version %u, and this pmccollect needs %u: 'rmmod pmcsample', then load the pmcsample.ko that was built with it",
			info->abi_version, PMCSAMPLE_ABI_VERSION);
	if (info->nr_cpus > MAX_CPUS)
		return fail(err, E2BIG, "this machine has more than %d CPUs, which is the limit",
			    MAX_CPUS);
	return 0;
}

bool device_is_loaded(void)
{
	return !access("/sys/module/pmcsample", F_OK) || !access(PMCSAMPLE_DEVICE, F_OK);
}

/* Returns the descriptor. */
static int open_device(struct pmcsample_info *info, struct error *err)
{
	auto_close int fd = open(PMCSAMPLE_DEVICE, O_RDWR | O_CLOEXEC);

	if (fd < 0 && errno == ENOENT && device_is_loaded())
		return fail(
			err, ENOENT,
			"the module is loaded, but %s is missing here: give the container that device, or use --backend perf",
			PMCSAMPLE_DEVICE);
	if (fd < 0 && (errno == ENOENT || errno == ENODEV || errno == ENXIO))
		return fail(
			err, ENOENT,
			"the module is not loaded (%s is missing): load it with 'sudo insmod pmcsample.ko' or 'sudo modprobe pmcsample'",
			PMCSAMPLE_DEVICE);
	if (fd < 0 && (errno == EACCES || errno == EPERM))
		return fail(
			err, errno,
			"no permission to open %s: run with sudo, or with CAP_PERFMON and access to that file; or use --backend perf",
			PMCSAMPLE_DEVICE);
	if (fd < 0 || ioctl(fd, PMCSAMPLE_GET_INFO, info) < 0)
		return fail(err, errno, "cannot use %s: %m", PMCSAMPLE_DEVICE);
	return device_check_abi(info, err) < 0 ? error_result(err) : take_fd(&fd);
}

static void examine(struct finding *finding)
{
	auto_close int fd = open(PMCSAMPLE_DEVICE, O_RDWR | O_CLOEXEC);
	struct pmcsample_info info = { 0 };

	if (fd < 0 && (errno == EACCES || errno == EPERM)) {
		finding_set(finding, FINDING_STOP, "loaded, but this user may not record");
		finding_advise(finding, "sudo pmccollect record ...");
	} else if (fd < 0 || ioctl(fd, PMCSAMPLE_GET_INFO, &info) < 0) {
		finding_set(finding, FINDING_STOP, "loaded, but " PMCSAMPLE_DEVICE " fails: %m");
		finding_advise(finding, RELOAD_MODULE);
	} else if (info.abi_version != PMCSAMPLE_ABI_VERSION) {
		finding_set(finding, FINDING_STOP, "it has ABI %u, and pmccollect has %u",
			    info.abi_version, PMCSAMPLE_ABI_VERSION);
		finding_advise(finding, "install both from one release, then: " RELOAD_MODULE);
	} else if (info.owner_pid) {
		finding_set(finding, FINDING_STOP, "process %u is recording", info.owner_pid);
		finding_advise(finding, "wait for it, or: kill -INT %u", info.owner_pid);
	}
}

static size_t data_size(const struct device *device)
{
	return (size_t)device->session.cpu_count * device->layout.buffer_bytes;
}

static void close_session(struct session *session)
{
	struct device *device = device_of(session);

	if (device->control)
		munmap(device->control, device->layout.control_bytes);
	if (device->data)
		munmap(device->data, data_size(device));
	if (device->attached_hints)
		hint_table_detach(device->attached_hints);
	if (session->hints)
		hint_table_free(session->hints);
	ring_unmap_tally(&device->tally);
	mappings_close(&session->mappings);
	release_fd(&session->poll_fd);
	rate_cap_restore(device->rate_cap);
	ring_set_fini(&device->rings);
	vec_fini(&device->onlines);
	free(device);
}

static void *map_part(const struct device *device, uint64_t offset, size_t size, int protection)
{
	void *memory =
		mmap(NULL, size, protection, MAP_SHARED, device->session.poll_fd, (off_t)offset);

	return memory == MAP_FAILED ? NULL : memory;
}

static int map_buffers(struct device *device, const struct catalog *catalog, struct error *err)
{
	const struct pmcsample_layout *layout = &device->layout;

	device->control = map_part(device, 0, layout->control_bytes, PROT_READ | PROT_WRITE);
	if (device->control)
		device->data = map_part(device, layout->data_offset, data_size(device), PROT_READ);
	if (!device->data)
		return fail(err, errno, "cannot map the buffers (%m): try a smaller --buffer");
	for (size_t cpu = 0; cpu < device->session.cpu_count; cpu++) {
		struct cpu_ring *ring = vec_add(&device->rings.cpus);

		ring->ring = (struct record_ring){ &device->control[cpu],
						   device->data + cpu * layout->buffer_bytes,
						   .size = layout->buffer_bytes };
		ring->node = cpu < catalog->cpus.count ? MAX(catalog->cpus.items[cpu].node, 0) : 0;
	}
	vec_extend(&device->onlines, device->session.cpu_count);
	return 0;
}

static void note_counters(struct device *device, const struct session_request *request)
{
	size_t slot = 0;

	for (uint64_t left = request->counters; left; left &= left - 1) {
		const struct counter_spec *spec =
			&request->plan->counters.items[__builtin_ctzll(left)];

		device->names[slot++] = spec->name;
		if (spec->period && !counter_is_software(spec) && !device->rate_cap)
			device->rate_cap = rate_cap_read();
	}
}

static int reserve(int fd, struct pmcsample_info *info, struct error *err)
{
	if (!(info->features & PMCSAMPLE_FEATURE_RESERVE))
		return info->owner_pid ? setup_fail_busy(info->owner_pid, err) : 0;
	if (ioctl(fd, PMCSAMPLE_RESERVE) == 0)
		return 0;
	ioctl(fd, PMCSAMPLE_GET_INFO, info);
	return setup_fail_busy(info->owner_pid, err);
}

static int open_tally(struct device *device, const struct pmcsample_info *info, const char *path,
		      struct error *err)
{
	if (!(info->features & PMCSAMPLE_FEATURE_TALLY))
		return fail(err, EPROTO,
			    "the loaded module is too old for a tally: " RELOAD_MODULE);
	return ring_map_tally(&device->tally, path, err);
}

static int prepare(struct device *device, const struct session_request *request, struct error *err)
{
	struct pmcsample_info info = { 0 };
	int fd = open_device(&info, err);

	device->session.poll_fd = fd;
	if (fd < 0)
		return fd;
	device->session.arch = info.arch == PMCSAMPLE_ARCH_ARM64 ? ARCH_ARM64 : ARCH_X86_64;
	device->features = info.features;
	device->session.cpu_count = info.nr_cpus;
	device->session.pac_mask = info.pac_mask;
	if (!request && info.features & PMCSAMPLE_FEATURE_HINTS)
		device->session.hints = hint_table_new();
	if (!request)
		return reserve(fd, &info, err);
	note_counters(device, request);
	if (request->flags & SESSION_OFF_CPU)
		device->sleeper_stack_bytes = request->plan->options->max_stack;
	if (request->flags & SESSION_TALLY &&
	    open_tally(device, &info, request->plan->tally_path, err) < 0)
		return error_result(err);
	if (setup_session(&device->session, request, info.features, &device->layout, err) < 0)
		return error_result(err);
	if (request->trial)
		return 0;
	if (!request->plan->options->counts_only &&
	    mappings_open(&device->session.mappings, info.nr_cpus, &(struct mappings_scope){ 0 },
			  err) < 0)
		return error_result(err);
	device->drains_by_node = request->plan->workers;
	device->attached_hints = request->plan->hints;
	if (device->attached_hints &&
	    hint_table_attach(device->attached_hints, fd,
			      device->layout.control_bytes - PMCSAMPLE_HINTS_BYTES, err) < 0)
		return error_result(err);
	return map_buffers(device, request->plan->catalog, err);
}

static struct session *open_session(const struct session_request *request, struct error *err)
{
	struct device *device = alloc_one(struct device);

	if (prepare(device, request, err) == 0)
		return &device->session;
	close_session(&device->session);
	return NULL;
}

static int command(struct session *session, unsigned long number, struct error *err)
{
	if (ioctl(session->poll_fd, number, &session->read_ns) < 0)
		return fail(err, errno, "cannot control the session: %m");
	return 0;
}

static int get_status(struct session *session, struct pmcsample_wide_status *wide,
		      struct error *err)
{
	bool is_wide = device_of(session)->features & PMCSAMPLE_FEATURE_WIDE;

	*wide = (struct pmcsample_wide_status){ .status.cpu = PMCSAMPLE_ALL_CPUS };
	if (ioctl(session->poll_fd, is_wide ? PMCSAMPLE_GET_WIDE_STATUS : PMCSAMPLE_GET_STATUS,
		  wide) < 0)
		return fail(err, errno, "cannot read the session's totals: %m");
	wide->health.host_only |= wide->status.health.host_only;
	return 0;
}

static int start(struct session *session, struct error *err)
{
	struct pmcsample_wide_status wide;

	/* Only now, so that they inherit the drainer's priority. */
	if (device_of(session)->drains_by_node &&
	    ring_set_spread(&device_of(session)->rings, err) < 0)
		return error_result(err);
	if (command(session, PMCSAMPLE_START, err) < 0)
		return error_result(err);
	/* A time namespace shifts our clock. A delay here only makes watermarks earlier, which is safe. */
	session->clock_offset_ns = session->read_ns - clock_monotonic_ns();
	if (get_status(session, &wide, err) < 0)
		return error_result(err);
	session->start_ns = wide.status.start_ns;
	return 0;
}

static int read_counters(struct session *session, struct error *err)
{
	return command(session, PMCSAMPLE_READ, err);
}

static int set_paused(struct session *session, bool paused, struct error *err)
{
	return command(session, paused ? PMCSAMPLE_PAUSE : PMCSAMPLE_RESUME, err);
}

static int rotate(struct session *session, uint32_t set, struct error *err)
{
	if (ioctl(session->poll_fd, PMCSAMPLE_ROTATE, (unsigned long)set) < 0)
		return fail(err, errno, "cannot rotate the counters: %m");
	return 0;
}

static void describe_sleeper(struct session *session, uint32_t tid, struct packets *out)
{
	sleeper_describe(session, tid, device_of(session)->sleeper_stack_bytes, out);
}

static void leave_notes(const struct device *device, const struct pmcsample_wide_status *wide,
			warning_vec *notes)
{
	const struct pmcsample_status *status = &wide->status;

	if (status->health.throttled || wide->health.throttled)
		warnings_add(
			notes,
			"the kernel throttled the PMU, as kernel.perf_event_max_sample_rate is down to %" PRIu64
			": raise it, or put cpu-clock first in -e",
			rate_cap_read());
	if (status->stretched_periods > status->samples / FEW_STRETCHED_IN)
		warnings_add(
			notes,
			"warning: %" PRIu64
			" periods were stretched, by the limit on their cost or by a late timer; "
			"no count is lost, and 'pmccollect info' gives the period that was achieved",
			(uint64_t)status->stretched_periods);
	for (size_t slot = 0; slot < ARRAY_SIZE(device->names); slot++) {
		if (wide->health.host_only & 1U << slot)
			warnings_add(notes, NOTE_HOST_ONLY, device->names[slot]);
	}
}

static int stop(struct session *session, void *totals, warning_vec *notes, struct error *err)
{
	struct pmcsample_wide_status *status = totals;

	if (command(session, PMCSAMPLE_STOP, err) < 0 || get_status(session, status, err) < 0)
		return error_result(err);
	leave_notes(device_of(session), status, notes);
	return 0;
}

static bool name_address(void *session, uint64_t address, uint64_t time_ns, char *text, size_t size)
{
	struct pmcsample_name request = { .address = address, .time_ns = time_ns };

	if (ioctl(((struct session *)session)->poll_fd, PMCSAMPLE_NAME_ADDRESS, &request) < 0)
		return false;
	snprintf(text, size, "%.*s", (int)sizeof(request.text), request.text);
	return true;
}

static uint64_t drain(struct session *session, struct packets *out)
{
	struct device *device = device_of(session);
	uint64_t settled_ns =
		clock_monotonic_ns() + session->clock_offset_ns - PMCSAMPLE_CLOCK_SLACK_NS;
	uint64_t watermark_ns = ring_set_drain(&device->rings, settled_ns, out);
	struct packet *tally = NULL;

	if (device->tally.control)
		ring_claim(&device->tally, session->cpu_count, &tally);
	if (tally) {
		ring_take(&device->tally, tally);
		packets_add(out, tally);
	}
	return watermark_ns;
}

static bool cpu_returned(struct session *session, uint32_t cpu)
{
	struct device *device = device_of(session);
	uint64_t *onlines = &device->onlines.items[cpu], before = *onlines;

	*onlines = __atomic_load_n(&device->control[cpu].onlines, __ATOMIC_RELAXED);
	return *onlines != before;
}

const struct backend module_backend = {
	.raw_magic = "PMCRAW\0\1",
	.abi_version = PMCSAMPLE_ABI_VERSION,
	.max_counters = PMCSAMPLE_MAX_WIDE_COUNTERS,
	.max_period = PMCSAMPLE_MAX_PERIOD,
	.max_stack_bytes = PMCSAMPLE_MAX_STACK_BYTES,
	.min_buffer_bytes = PMCSAMPLE_MIN_BUFFER_BYTES,
	.max_buffer_bytes = PMCSAMPLE_MAX_BUFFER_BYTES,
	.totals_bytes = sizeof(struct pmcsample_wide_status),
	.open = open_session,
	.close = close_session,
	.start = start,
	.read = read_counters,
	.set_paused = set_paused,
	.stop = stop,
	.rotate = rotate,
	.describe_sleeper = describe_sleeper,
	.drain = drain,
	.cpu_returned = cpu_returned,
	.name_address = name_address,
	.examine = examine,
	.decoding_new = relay_new,
	.decoding_free = relay_free,
	.decode = relay_decode,
	.scout = relay_scout,
	.decode_totals = relay_decode_totals,
};
