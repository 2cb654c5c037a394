/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MODULE_DEVICE_H
#define LIVE_MODULE_DEVICE_H

/* One open /dev/pmcsample, and the buffers of its session. */

#include "live/packet.h"
#include "util/error.h"
#include "util/vec.h"

struct device_cpu {
	uint64_t consumed;
	uint64_t watermark_ns;
	uint64_t onlines;
};

struct device {
	int fd;
	struct pmcsample_info info;

	/* Private. */
	struct pmcsample_layout layout;
	struct pmcsample_control *control;
	uint8_t *data;
	vec_of(struct device_cpu) cpus;
	uint64_t clock_offset_ns;
};

#define DEVICE_CLOSED ((struct device){ .fd = -1 })

/* Open the device and check its ABI version. Close it also after a failure. */
int device_open(struct device *device, struct error *err);

/* Ends the session, if there is one. */
void device_close(struct device *device);

/* Whether the module that answered with @info can be used. */
int device_check_abi(const struct pmcsample_info *info, struct error *err);

/* Map the buffers that PMCSAMPLE_SETUP has described. */
int device_map(struct device *device, const struct pmcsample_layout *layout, struct error *err);

/* Issue START, STOP, PAUSE, RESUME or READ. *@time_ns is just after the readings. */
int device_command(struct device *device, unsigned long command, uint64_t *time_ns,
		   struct error *err);

int device_status(const struct device *device, struct pmcsample_status *status, struct error *err);

/* The callback of a struct kernel_namer, whose argument is an open device. */
bool device_name_address(void *device, uint64_t address, uint64_t time_ns, char *text, size_t size);

/* The clock of the records. Valid after the first command. */
uint64_t device_now_ns(const struct device *device);

/* Move what the buffers hold to @out. Returns the watermark: no earlier record is to come. */
uint64_t device_drain(struct device *device, struct chunks *out);

/* True once for each time that @cpu has come online. */
bool device_cpu_returned(struct device *device, uint32_t cpu);

#endif
