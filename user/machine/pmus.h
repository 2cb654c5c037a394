/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MACHINE_PMUS_H
#define MACHINE_PMUS_H

/* The performance monitoring units that sysfs lists. A hybrid machine has one for each core type. */

#include "util/vec.h"

#define MAX_CORE_TYPES 8

enum pmu_kind {
	PMU_CORE,
	PMU_OTHER, /* software, msr and the like */
	PMU_SHARED, /* uncore and energy: it counts for several CPUs at once */
};

struct pmu {
	char *name;
	char *folder;
	uint32_t type;
	enum pmu_kind kind;
	id_vec cpus; /* of a core PMU; empty when it serves all */
};

struct pmus {
	vec_of(struct pmu) all; /* by kind, then by name */
	size_t core_count;
};

/* @root is "" for this machine, or a folder with a copy of another's sys. It cannot fail. */
void pmus_init(struct pmus *pmus, const char *root);
void pmus_fini(struct pmus *pmus);

const struct pmu *pmus_find(const struct pmus *pmus, const char *name);

static inline bool pmus_are_hybrid(const struct pmus *pmus)
{
	return pmus->core_count > 1;
}

/* How many encodings an event has: one for each type of core, and at least one. */
static inline size_t pmus_core_types(const struct pmus *pmus)
{
	return MAX(pmus->core_count, 1);
}

/* The index of @cpu's type of core, or -1 when no PMU of a hybrid machine claims it. */
int pmus_core_type_of(const struct pmus *pmus, uint32_t cpu);

/* How many general counters of this CPU nobody is using, or -1 if that cannot be tried. */
int pmu_free_counters(void);

#endif
