/* SPDX-License-Identifier: GPL-2.0 */
/* Every event happens at a steady rate, by the scheduler's clock. */
#ifndef PMU_MODEL_RATES_H
#define PMU_MODEL_RATES_H

#include "pmu_model.h"

/* What the current thread has set, or NULL. Only that thread changes it, and never in user mode. */
struct pmu_model_rates *rates_of_current(void);

/* How often @config happens in a microsecond. @own may be NULL. */
u64 rates_find(const struct pmu_model_rates *own, u64 config);

#endif
