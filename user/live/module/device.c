// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/module/device.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model/event.h"
#include "util/clock.h"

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

int device_open(struct device *device, struct error *err)
{
	*device = (struct device){ .fd = open(PMCSAMPLE_DEVICE, O_RDWR | O_CLOEXEC) };
	if (device->fd < 0 && errno == ENOENT && !access("/sys/module/pmcsample", F_OK))
		return fail(
			err, ENOENT,
			"the module is loaded, but %s is missing here: give the container that device",
			PMCSAMPLE_DEVICE);
	if (device->fd < 0 && (errno == ENOENT || errno == ENODEV || errno == ENXIO))
		return fail(
			err, ENOENT,
			"the module is not loaded (%s is missing): load it with 'sudo insmod pmcsample.ko' or 'sudo modprobe pmcsample'",
			PMCSAMPLE_DEVICE);
	if (device->fd < 0 && (errno == EACCES || errno == EPERM))
		return fail(
			err, errno,
			"no permission to open %s: run with sudo, or with CAP_PERFMON and access to that file",
			PMCSAMPLE_DEVICE);
	if (device->fd < 0 || ioctl(device->fd, PMCSAMPLE_GET_INFO, &device->info) < 0)
		return fail(err, errno, "cannot use %s: %m", PMCSAMPLE_DEVICE);
	return device_check_abi(&device->info, err);
}

static size_t data_size(const struct device *device)
{
	return (size_t)device->info.nr_cpus * device->layout.buffer_bytes;
}

void device_close(struct device *device)
{
	if (device->control)
		munmap(device->control, device->layout.control_bytes);
	if (device->data)
		munmap(device->data, data_size(device));
	if (device->fd >= 0)
		close(device->fd);
	vec_fini(&device->cpus);
	*device = DEVICE_CLOSED;
}

static void *map_part(const struct device *device, uint64_t offset, size_t size, int protection)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, device->fd, (off_t)offset);

	return memory == MAP_FAILED ? NULL : memory;
}

int device_map(struct device *device, const struct pmcsample_layout *layout, struct error *err)
{
	device->layout = *layout;
	device->control = map_part(device, 0, layout->control_bytes, PROT_READ | PROT_WRITE);
	if (device->control)
		device->data = map_part(device, layout->data_offset, data_size(device), PROT_READ);
	if (!device->data)
		return fail(err, errno, "cannot map the buffers (%m): try a smaller --buffer");
	vec_extend(&device->cpus, device->info.nr_cpus);
	return 0;
}

int device_command(struct device *device, unsigned long command, uint64_t *time_ns,
		   struct error *err)
{
	if (ioctl(device->fd, command, time_ns) < 0)
		return fail(err, errno, "cannot control the session: %m");
	/* A time namespace shifts our clock. Any delay since the ioctl errs on the safe side. */
	if (command == PMCSAMPLE_START)
		device->clock_offset_ns = *time_ns - clock_monotonic_ns();
	return 0;
}

int device_status(const struct device *device, struct pmcsample_status *status, struct error *err)
{
	*status = (struct pmcsample_status){ .cpu = PMCSAMPLE_ALL_CPUS };
	if (ioctl(device->fd, PMCSAMPLE_GET_STATUS, status) < 0)
		return fail(err, errno, "cannot read the session's totals: %m");
	return 0;
}

bool device_name_address(void *device, uint64_t address, uint64_t time_ns, char *text, size_t size)
{
	struct pmcsample_name request = { .address = address, .time_ns = time_ns };

	if (ioctl(((struct device *)device)->fd, PMCSAMPLE_NAME_ADDRESS, &request) < 0)
		return false;
	snprintf(text, size, "%.*s", (int)sizeof(request.text), request.text);
	return true;
}

uint64_t device_now_ns(const struct device *device)
{
	return clock_monotonic_ns() + device->clock_offset_ns;
}

static void drain_cpu(struct device *device, uint32_t number, uint64_t settled_ns,
		      struct chunks *out)
{
	struct pmcsample_control *control = &device->control[number];
	struct device_cpu *cpu = &device->cpus.items[number];
	size_t size = device->layout.buffer_bytes;
	/* Pairs with the module's release of commit; the store below, with its acquire. */
	uint64_t commit = __atomic_load_n(&control->commit, __ATOMIC_ACQUIRE);

	if (!(commit & PMCSAMPLE_COMMIT_WRITING))
		cpu->watermark_ns = settled_ns;
	commit &= ~PMCSAMPLE_COMMIT_WRITING;
	if (commit == cpu->consumed)
		return;
	chunks_add(out, chunk_from_ring(CHUNK_RELAY, number, device->data + number * size, size,
					cpu->consumed, commit));
	cpu->consumed = commit;
	__atomic_store_n(&control->consumed, commit, __ATOMIC_RELEASE);
}

uint64_t device_drain(struct device *device, struct chunks *out)
{
	uint64_t settled_ns = device_now_ns(device) - PMCSAMPLE_CLOCK_SLACK_NS;
	uint64_t watermark_ns = settled_ns;

	for (uint32_t cpu = 0; cpu < device->cpus.count; cpu++) {
		drain_cpu(device, cpu, settled_ns, out);
		watermark_ns = MIN(watermark_ns, device->cpus.items[cpu].watermark_ns);
	}
	return watermark_ns;
}

bool device_cpu_returned(struct device *device, uint32_t cpu)
{
	uint64_t before = device->cpus.items[cpu].onlines;

	device->cpus.items[cpu].onlines =
		__atomic_load_n(&device->control[cpu].onlines, __ATOMIC_RELAXED);
	return device->cpus.items[cpu].onlines != before;
}
