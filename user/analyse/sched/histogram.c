// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/sched/histogram.h"

#include "util/sorted.h"

#define KEPT_BITS 8

static uint64_t bucket_floor(uint64_t value)
{
	int dropped = 64 - __builtin_clzll(value | 1) - KEPT_BITS;

	return dropped > 0 ? value >> dropped << dropped : value;
}

void histogram_add(struct histogram *histogram, uint64_t value)
{
	uint64_t floor = bucket_floor(value);
	size_t count = histogram->buckets.count;
	struct histogram_bucket *bucket = histogram->buckets.items;
	size_t at = floor ? count_starting_by(bucket, count, sizeof(*bucket), floor - 1) : 0;

	if (at == count || bucket_floor(histogram->buckets.items[at].highest) != floor) {
		vec_extend(&histogram->buckets, count + 1);
		bucket = &histogram->buckets.items[at];
		memmove(bucket + 1, bucket, (count - at) * sizeof(*bucket));
		*bucket = (struct histogram_bucket){ 0 };
	}
	bucket = &histogram->buckets.items[at];
	bucket->highest = MAX(bucket->highest, value);
	bucket->count++;
	histogram->count++;
}

void histogram_fini(struct histogram *histogram)
{
	vec_fini(&histogram->buckets);
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned int percent)
{
	uint64_t rank = (histogram->count * percent + 99) / 100, seen = 0;

	vec_for_each(bucket, &histogram->buckets) {
		seen += bucket->count;
		if (seen >= rank)
			return bucket->highest;
	}
	return 0;
}
