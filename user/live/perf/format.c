// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/perf/format.h"

#include "import/perf/stacks.h"

#define IDENTITY (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define STACK                                                                                      \
	(PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

void perf_format_describe(struct perf_attrs *attrs, enum arch arch, bool follows_cpus,
			  uint64_t frequency_slots)
{
	for (unsigned int part = 0; part < PART_COUNT; part++) {
		struct perf_attr *attr = vec_add(&attrs->list);

		attr->sample_type = IDENTITY;
		attr->flags = 1U << ATTR_SAMPLE_ID_ALL;
		attr->read_format = follows_cpus ? PERF_FORMAT_GROUP :
						   PERF_FORMAT_TOTAL_TIME_ENABLED |
							   PERF_FORMAT_TOTAL_TIME_RUNNING;
		if (follows_cpus && part != PART_GLIMPSE)
			attr->sample_type |= PERF_SAMPLE_READ;
		if (part >= PERF_SLOTS)
			continue;
		attr->sample_type |= STACK;
		attr->chain_only_extends_dump = true;
		attr->user_registers =
			arch == ARCH_ARM64 ? ARM64_DEFAULT_REGISTERS : X86_64_DEFAULT_REGISTERS;
		/* Asked for its period, a software event with a fixed one would sample every count. */
		if (!follows_cpus && frequency_slots >> part & 1)
			attr->sample_type |= PERF_SAMPLE_PERIOD;
	}
}

struct perf_record perf_format_record(const struct perf_event_header *header)
{
	return (struct perf_record){ .type = header->type,
				     .misc = header->misc,
				     .body = bytes_over(header + 1,
							header->size - sizeof(*header)) };
}
