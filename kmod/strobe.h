/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trigger that strobes has long and short periods in turn. A PMU's driver has armed the next period
 * before our handler runs, so the one that the handler chooses is the one after that.
 */
#ifndef PMC_STROBE_H
#define PMC_STROBE_H

#include <linux/types.h>

#define PMC_WINDOWS_PER_BLANK 8

enum pmc_phase {
	PMC_PHASE_LONG,
	PMC_PHASE_SHORT,
	PMC_PHASE_BLANK,
};

struct pmc_strobe {
	u64 period; /* 0 if it does not strobe */
	enum pmc_phase running;
	enum pmc_phase queued;
	unsigned int windows;
	bool is_open; /* the latest short period began with a STROBE record */
};

/* Call at each overflow. Afterwards ->running has just begun, and ->queued needs a period. */
static inline void pmc_strobe_advance(struct pmc_strobe *strobe)
{
	strobe->running = strobe->queued;
	strobe->is_open &= strobe->running == PMC_PHASE_LONG;
	if (strobe->running != PMC_PHASE_LONG)
		strobe->queued = PMC_PHASE_LONG;
	else
		strobe->queued = strobe->windows++ % PMC_WINDOWS_PER_BLANK ? PMC_PHASE_SHORT :
									     PMC_PHASE_BLANK;
}

#endif
