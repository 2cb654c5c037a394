// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/module/sleepers.h"

#include <sys/ioctl.h>
#include <sys/uio.h>

#include "pmcsample.h"

#define PIECE_BYTES 32768
#define X86_64_SP 7
#define ARM64_SP 31
#define RED_ZONE_BYTES 128

/* Add STACK records from @from up to @end, or to the first page that is missing. Returns their bytes. */
static uint32_t copy_stack(pid_t tid, uint64_t from, uint64_t end, byte_vec *records)
{
	uint32_t copied = 0;

	for (ssize_t got = PIECE_BYTES; got == PIECE_BYTES && from < end; from += got) {
		struct pmcsample_stack *record;
		struct iovec theirs = { (void *)(uintptr_t)from, MIN(end - from, PIECE_BYTES) },
			     ours;

		vec_reserve(records, records->count + sizeof(*record) + PIECE_BYTES);
		record = (void *)(records->items + records->count);
		ours = (struct iovec){ record->data, theirs.iov_len };
		got = process_vm_readv(tid, &ours, 1, &theirs, 1, 0);
		if (got <= 0)
			break;
		record->header = (struct pmcsample_header){ PMCSAMPLE_RECORD_STACK,
							    .size = sizeof(*record) + got };
		record->address = from;
		records->count += record->header.size;
		copied += got;
	}
	return copied;
}

/* @sample starts as zeros. */
static void take_stack(const struct pmcsample_sleeper *sleeper, uint32_t stack_bytes,
		       struct pmcsample_sample *sample, byte_vec *records)
{
	bool is_arm64 = sleeper->nr_regs == PMCSAMPLE_ARM64_REGS;
	uint64_t from, end;

	sample->nr_regs = sleeper->nr_regs;
	sample->flags = sleeper->flags;
	if (!sample->nr_regs)
		return;
	sample->pc = sleeper->regs[sample->nr_regs - 1];
	sample->sp = sleeper->regs[is_arm64 ? ARM64_SP : X86_64_SP];
	if (!stack_bytes || sample->flags & PMCSAMPLE_SAMPLE_COMPAT)
		return;
	from = (sample->sp - (is_arm64 ? 0 : RED_ZONE_BYTES)) & ~7ULL;
	end = MIN(sleeper->stack_top ?: UINT64_MAX, sample->sp + stack_bytes) & ~7ULL;
	sample->stack_bytes = copy_stack((pid_t)sleeper->header.tid, from, end, records);
	sample->stack_end = from + sample->stack_bytes < end	? PMCSAMPLE_STACK_ABSENT :
			    end == (sleeper->stack_top & ~7ULL) ? PMCSAMPLE_STACK_TOP :
								  PMCSAMPLE_STACK_LIMIT;
}

void sleeper_describe(const struct session *session, uint32_t tid, uint32_t stack_bytes,
		      struct packets *out)
{
	struct pmcsample_sleeper sleeper = { .header.tid = tid };
	auto_vec byte_vec stack = { 0 }, records = { 0 };
	struct pmcsample_sample sample = { 0 };
	uint64_t switches;
	size_t regs_bytes;

	if (ioctl(session->poll_fd, PMCSAMPLE_GET_SLEEPER, &sleeper) < 0)
		return;
	switches = sleeper.switches;
	take_stack(&sleeper, stack_bytes, &sample, &stack);
	/* One that has run meanwhile has records of its own. */
	if (stack.count && (ioctl(session->poll_fd, PMCSAMPLE_GET_SLEEPER, &sleeper) < 0 ||
			    sleeper.switches != switches))
		return;
	regs_bytes = sample.nr_regs * sizeof(__u64);
	sleeper.header.size += sizeof(sample) + regs_bytes;
	vec_append(&records, &sleeper, sizeof(sleeper));
	vec_append(&records, &sample, sizeof(sample));
	vec_append(&records, sleeper.regs, regs_bytes);
	vec_append(&records, stack.items, stack.count);
	packets_add(out,
		    packet_of(PACKET_RECORDS, session->cpu_count, records.items, records.count));
}
