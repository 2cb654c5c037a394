// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/triggers.h"

#include <math.h>

#include "util/clock.h"

/* The share of the samples that must be missing, when the module says that it stretched some. */
#define NOTABLE_SHORTFALL 0.02

/* Otherwise, only a gap that chance and skipped samples cannot explain. */
#define CLEAR_SHORTFALL 0.3
#define FEW_SAMPLES 100

static bool is_stretched(const struct catalog *catalog, double expected, double samples,
			 bool is_expected_exact)
{
	/* There, what goes unsampled is the kernel and short threads. */
	if (catalog->gaps & GAP_READINGS)
		return false;
	if (vec_any(run, &catalog->runs, run->stretched_periods))
		return samples < expected * (1 - NOTABLE_SHORTFALL);
	return is_expected_exact && expected >= FEW_SAMPLES &&
	       samples < expected * (1 - CLEAR_SHORTFALL);
}

bool trigger_rate_of(const struct catalog *catalog, size_t counter, const struct ledger *ledger,
		     struct trigger_rate *rate)
{
	const struct counter *asked = &catalog->counters.items[counter];
	double count = (double)(ledger->attributed + ledger->unsampled),
	       samples = (double)ledger->samples;
	double seconds = (double)ledger->target_ns / NS_PER_SECOND, expected;
	/* A rare event falls short of a frequency. A clock such as cpu-clock:u counts more than it samples. */
	bool is_expected_exact = asked->nanoseconds ?
					 !strchr(catalog_counter_name(catalog, counter), ':') :
					 asked->period;

	if (!ledger->known || (!asked->period && !asked->frequency_hz))
		return false;
	*rate = (struct trigger_rate){ .asked_period = asked->period,
				       .mean_period = samples ? count / samples : NAN,
				       .mean_hz = seconds ? samples / seconds : 0 };
	if (asked->frequency_hz && asked->nanoseconds)
		rate->asked_period = NS_PER_SECOND / asked->frequency_hz;
	expected = asked->period ? count / (double)asked->period :
				   seconds * (double)asked->frequency_hz;
	rate->stretched = samples && is_stretched(catalog, expected, samples, is_expected_exact);
	return true;
}
