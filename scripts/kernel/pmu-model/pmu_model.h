/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * For workloads under "pmc-vm --pmu": set how often each event happens in the calling thread's
 * user code. Each call also tells for how long the previous rates held. So a thread that calls it
 * around a function knows the function's true count of every event: the rate times that time.
 */
#ifndef PMU_MODEL_H
#define PMU_MODEL_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* An open file serves the thread that opened it, until it is closed. */
#define PMU_MODEL_DEVICE "/dev/pmu_model"
#define PMU_MODEL_MAX_RATES 32

struct pmu_model_rate {
	__u64 config; /* as in a raw perf event; 0 ends the list */
	__u64 per_us;
};

struct pmu_model_rates {
	struct pmu_model_rate each[PMU_MODEL_MAX_RATES]; /* other events keep their usual rates */
	__u64 user_ns; /* out: the thread's time in user mode since the last call */
};

#define PMU_MODEL_SET_RATES _IOWR(0xB9, 0x7f, struct pmu_model_rates)

#endif
