/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_PERF_SPE_H
#define IMPORT_PERF_SPE_H

/* The packets of Arm's Statistical Profiling Extension. A record is one sampled operation. */

#include "util/bytes.h"

enum spe_address {
	SPE_PC,
	SPE_BRANCH_TARGET,
	SPE_DATA_VIRTUAL,
	SPE_DATA_PHYSICAL,
	SPE_ADDRESS_COUNT
};

enum spe_latency {
	SPE_TOTAL,
	SPE_ISSUE,
	SPE_TRANSLATION,
	SPE_LATENCY_COUNT
};

/* Bit numbers in a record's events. */
enum spe_event {
	SPE_L1D_ACCESS = 2,
	SPE_L1D_MISS = 3,
	SPE_TLB_ACCESS = 4,
	SPE_TLB_MISS = 5,
	SPE_BRANCH_MISS = 7,
	SPE_LLC_ACCESS = 8,
	SPE_LLC_MISS = 9,
	SPE_REMOTE_ACCESS = 10,
};

/* Zero it before its first packet. */
struct spe_record {
	uint64_t addresses[SPE_ADDRESS_COUNT];
	uint64_t latencies[SPE_LATENCY_COUNT]; /* in cycles */
	uint64_t events;
	uint64_t timestamp;
	uint64_t data_source;
	uint32_t context; /* the tid, on a kernel with CONFIG_PID_IN_CONTEXTIDR */
	uint8_t operation_class;
	uint8_t operation;
	uint8_t addresses_given; /* a bit for each */
	bool has_timestamp, has_context, has_operation, has_data_source;
	bool in_kernel;
	bool is_started;
};

/*
 * Consume whole packets from @bytes into @record. True when that completes it; false when @bytes
 * runs out first, and the call is to be repeated with what follows.
 */
bool spe_read_record(struct bytes *bytes, struct spe_record *record);

/* Write what a sample does not show, such as "load address=0x1000", into @out. */
void spe_describe(const struct spe_record *record, char *out, size_t size);

#endif
