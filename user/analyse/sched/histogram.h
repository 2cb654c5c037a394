/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_SCHED_HISTOGRAM_H
#define ANALYSE_SCHED_HISTOGRAM_H

/*
 * Percentiles in bounded memory. Values that agree in their first 8 bits share a bucket, and only
 * buckets in use are kept: at most 128 for each power of two. A zeroed one is empty.
 */

#include "util/vec.h"

struct histogram_bucket {
	uint64_t highest;
	uint64_t count;
};

struct histogram {
	vec_of(struct histogram_bucket) buckets; /* ascending */
	uint64_t count;
};

void histogram_add(struct histogram *histogram, uint64_t value);
void histogram_fini(struct histogram *histogram);

/*
 * A value that was added, and is the nearest-rank percentile or less than 0.8% above it. 100 gives
 * the maximum exactly. An empty histogram gives 0.
 */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned int percent);

#endif
