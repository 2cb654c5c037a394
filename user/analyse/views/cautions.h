/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_VIEWS_CAUTIONS_H
#define ANALYSE_VIEWS_CAUTIONS_H

/* The reasons not to trust a profile fully, in words. */

#include <inttypes.h>

#include "analyse/views/profile.h"

#define CAUTION_CALLERS "the callers in executed:u and executed:k are estimated from samples"

/* The caution that repeats a warning of the input's, for outputs that are read without it. */
#define CAUTION_CUT "the input is incomplete: it was cut short"

#define CAUTION_NO_SAMPLES                                                                         \
	"%s has counts but no samples, so it has no stacks; use 'pmccollect record', for long enough to be sampled"

#define CAUTION_MAPPINGS                                                                           \
	"%" PRIu64                                                                                 \
	" records of mappings were lost, so some code has no name; give pmccollect a CPU with --collector-cpu"

/* Add to @out the achieved rate of @counter, if it is a trigger that was stretched. */
void trigger_cautions(const struct catalog *catalog, size_t counter, const struct ledger *ledger,
		      warning_vec *out);

/* Add to @out, for warnings_fini(), each reason why the profile should not be fully trusted. */
void profile_cautions(const struct profile *profile, warning_vec *out);

/* Why @counter is invalid or a lower bound, and the remedy, to follow its name; or NULL. */
const char *counter_flaw(const struct profile *profile, size_t counter);

/* Only those about counts, for an output that does not split them by function. */
void count_cautions(const struct profile *profile, warning_vec *out);

/* Only those about records that are missing. */
void loss_cautions(const struct profile *profile, warning_vec *out);

#endif
