/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When overflow handlers are slow, the kernel lowers kernel.perf_event_max_sample_rate for the
 * whole machine, and never raises it again. Copying stacks is that slow, so a session puts it back.
 * The module does this, rather than the collector, because the collector may be killed.
 */
#ifndef PMC_RATECAP_H
#define PMC_RATECAP_H

#include <linux/types.h>

/* As in struct pmcsample_status. */
struct pmc_rate_cap {
	u32 before;
	u32 lowered;
	u32 after;
};

/* Both sleep. Without a save, a restore does nothing. */
void pmc_rate_cap_save(struct pmc_rate_cap *cap);
void pmc_rate_cap_restore(struct pmc_rate_cap *cap);

#endif
