/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_TRIGGERS_H
#define ANALYSE_VIEWS_TRIGGERS_H

/* How often a trigger was to be sampled, and how often it was. */

#include "analyse/ledger/accounting.h"

struct trigger_rate {
	uint64_t asked_period; /* 0 for a frequency, unless it is a clock's */
	double mean_period; /* the target's count for each sample; NAN without samples */
	double mean_hz; /* in the target's time on CPUs */
	bool stretched;
};

/* False unless @counter is a trigger of a recording. @ledger is its own. */
bool trigger_rate_of(const struct catalog *catalog, size_t counter, const struct ledger *ledger,
		     struct trigger_rate *rate);

#endif
