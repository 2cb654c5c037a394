/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_LAYOUT_H
#define IMPORT_PERF_LAYOUT_H

/* The numbers of the format that <linux/perf_event.h> lacks, or has only in newer versions. */

#include <linux/perf_event.h>

#include "util/bytes.h"

#define RECORD_HEADER_SIZE 8

enum perf_record_type {
	RECORD_LAST_KERNEL = 22,
	RECORD_CALLCHAIN_DEFERRED = 22,

	/* Written by perf itself. These carry no sample id. */
	RECORD_FIRST_USER = 64,
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_LAST_USER = 86,

	RECORD_FIRST_SIMPLEPERF = 32769,
	RECORD_SIMPLEPERF_EVENT_ID = 32774,
	RECORD_SIMPLEPERF_TRACING_DATA = 32777,
	RECORD_LAST_SIMPLEPERF = 32778,
};

enum perf_feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_CPU_COUNT = 7,
	FEATURE_CPU_DESCRIPTION = 8,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_DESCRIPTION = 12,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_CACHE = 20,
	FEATURE_FOLDER = 24,
	FEATURE_HYBRID_TOPOLOGY = 30,
	FEATURE_SIMPLEPERF_META = 129,
	FEATURE_BITS = 256
};

/* Positions in the bit field of an attribute. */
enum perf_attr_flag {
	ATTR_INHERIT = 1,
	ATTR_EXCLUDE_USER = 4,
	ATTR_EXCLUDE_KERNEL = 5,
	ATTR_FREQUENCY = 10,
	ATTR_SAMPLE_ID_ALL = 18,
	ATTR_USE_CLOCKID = 25,
	ATTR_CONTEXT_SWITCH = 26,
};

#define FORMAT_LOST (1U << 4)
#define BRANCH_COUNTERS (1U << 19)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define MISC_BUILD_ID_SIZE (1U << 15)
#define MISC_LOST_TO_FILTER (1U << 15)
#define EVENT_UPDATE_NAME 2

/* A string in a feature section: a u32 length, then text padded with NULs. "" if it is damaged. */
static inline const char *perf_feature_string(struct bytes *bytes)
{
	uint32_t size = bytes_u32(bytes);
	struct bytes text = bytes_split(bytes, size);

	return bytes_string(&text);
}

static inline bool perf_record_is_aux(uint32_t type)
{
	return type == RECORD_AUXTRACE_INFO || type == RECORD_AUXTRACE || type == PERF_RECORD_AUX ||
	       type == PERF_RECORD_ITRACE_START;
}

#endif
