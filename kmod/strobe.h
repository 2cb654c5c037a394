/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trigger that strobes has long and short periods in turn. A PMU's driver has armed the next period
 * before our handler runs, so the one that the handler chooses is the one after that.
 */
#ifndef PMC_STROBE_H
#define PMC_STROBE_H

#include <linux/kernel.h>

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
	u64 count; /* the trigger's, at its latest overflow */
	u64 blanks[2]; /* what it counted in the latest blank windows */
	bool is_open; /* the latest short period began with a STROBE record */
};

/* Call at each overflow. Afterwards ->running has just begun, and ->queued needs a period. */
static inline void pmc_strobe_advance(struct pmc_strobe *strobe, u64 count)
{
	if (strobe->running == PMC_PHASE_BLANK) {
		strobe->blanks[1] = strobe->blanks[0];
		strobe->blanks[0] = count - strobe->count;
	}
	strobe->count = count;
	strobe->running = strobe->queued;
	strobe->is_open &= strobe->running == PMC_PHASE_LONG;
	if (strobe->running != PMC_PHASE_LONG)
		strobe->queued = PMC_PHASE_LONG;
	else
		strobe->queued = strobe->windows++ % PMC_WINDOWS_PER_BLANK ? PMC_PHASE_SHORT :
									     PMC_PHASE_BLANK;
}

/* The interrupt's own counts could fill a window, so they come on top. One slow interrupt is ignored. */
static inline u64 pmc_strobe_short_period(const struct pmc_strobe *strobe)
{
	return strobe->period + min(strobe->blanks[0], strobe->blanks[1]);
}

#endif
