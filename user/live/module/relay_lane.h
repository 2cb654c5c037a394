/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MODULE_RELAY_LANE_H
#define LIVE_MODULE_RELAY_LANE_H

/* Shared by relay_lane.c, which goes through a CPU's records, and decode_relay.c. */

#include "live/module/decoder_parts.h"

/* Send the lane's next record. Returns 0, 1 if it is later than @limit_ns, or a failure. */
int relay_record_read(struct relay_lane *cpu, uint64_t limit_ns, struct error *err);

int relay_lane_damaged(const struct relay_lane *cpu, struct error *err);

static inline enum role role_of(uint8_t role)
{
	if (likely(role == PMCSAMPLE_ROLE_TARGET))
		return ROLE_TARGET;
	return role == PMCSAMPLE_ROLE_IDLE ? ROLE_IDLE : ROLE_OTHER;
}

static inline struct context_switch switch_of(const struct pmcsample_reading *reading)
{
	unsigned int leave = reading->header.detail;

	_Static_assert(LEAVE_DEAD - LEAVE_PREEMPTED == PMCSAMPLE_LEAVE_DEAD, "in the same order");
	return (struct context_switch){ (int32_t)reading->pid, (int32_t)reading->header.tid,
					role_of(reading->role),
					leave <= PMCSAMPLE_LEAVE_DEAD ? LEAVE_PREEMPTED + leave :
									LEAVE_UNKNOWN };
}

static inline void put_on_cpu(struct relay_lane *cpu, const struct pmcsample_reading *reading)
{
	cpu->pid = (int32_t)reading->pid;
	cpu->tid = (int32_t)reading->header.tid;
	cpu->role = reading->role;
}

#endif
