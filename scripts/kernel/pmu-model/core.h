/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's counters. They are brought up to date only when something looks at them or changes
 * their rates, and a timer is set for the next overflow.
 */
#ifndef PMU_MODEL_CORE_H
#define PMU_MODEL_CORE_H

#include <linux/bits.h>

#include "hooks.h"
#include "processor.h"

#define COUNTER_MASK GENMASK_ULL(COUNTER_BITS - 1, 0)
#define MAX_PLAIN_MSRS 8

struct counter {
	u64 value;
	u64 select; /* a fixed counter's is made up from its part of the fixed control register */
	u64 per_us; /* now; 0 while it is stopped */
	u32 thousandths; /* of the next event */
};

struct core {
	struct counter counters[MAX_GENERAL + MAX_FIXED];
	u64 fixed_control;
	u64 global_control;
	u64 overflows;
	u64 plain_msrs[MAX_PLAIN_MSRS];
	bool is_masked;

	/* Private. */
	enum pmu_model_mode mode;
	struct pmu_model_rates *own_rates; /* of the thread, while in user mode */
	u64 time_ns; /* the counters are as of then */
	u64 interrupt_due_ns; /* for an overflow that has happened; or 0 */
	u64 timer_due_ns; /* or 0 */
	unsigned long irq_flags;
	bool is_online;
	bool is_busy;
	bool has_missed_nmi;
	bool is_in_nmi;
};

/* Between these two the counters are up to date, and may be changed. They do not nest. */
struct core *core_begin(void);
void core_end(struct core *core);

/* Spend the time of one register access. */
void core_pay_for_access(void);

#endif
