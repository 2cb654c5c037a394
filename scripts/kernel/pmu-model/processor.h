/* SPDX-License-Identifier: GPL-2.0 */
/* The processor that is modelled. QEMU's -cpu gives its vendor, family and model. */
#ifndef PMU_MODEL_PROCESSOR_H
#define PMU_MODEL_PROCESSOR_H

#include <linux/types.h>

#define COUNTER_BITS 48
#define MAX_GENERAL 8
#define MAX_FIXED 4

struct processor {
	const char *name;
	bool is_intel;
	unsigned int version; /* from 2, one register stops every counter, and one has overflows */
	unsigned int nr_general;
	unsigned int nr_fixed;
};

extern struct processor pmu_model_processor;

#endif
