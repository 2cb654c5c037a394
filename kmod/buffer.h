/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The writer of one CPU's ring buffer. Between pmc_buffer_begin() and pmc_buffer_commit() it
 * reserves and fills any number of records, and the commit shows them to the collector all at once.
 * The collector frees space by advancing control->consumed. Unread records are never overwritten:
 * when space is short, a reservation fails.
 *
 * Relay only allocates the memory, and is told of each sub-buffer that we fill or get back. The
 * positions are ours, because relay has no commit position: its read() goes up to the last
 * reservation, and so loses or repeats data when another CPU is writing.
 *
 * The writer takes no lock and is not re-entrant: the caller keeps IRQs off and NMIs out from begin
 * to commit.
 */
#ifndef PMC_BUFFER_H
#define PMC_BUFFER_H

#include <linux/ktime.h>
#include <linux/minmax.h>

#include "pmcsample.h"

struct pmc_channel;
struct rchan_buf;

/* As a buffer fills, it refuses the lowest priority first. */
enum pmc_priority {
	PMC_PRIORITY_STACK, /* user stacks, without which the counts are still exact */
	PMC_PRIORITY_NORMAL,
	PMC_PRIORITY_STATE, /* the readings at start, pause and hotplug */
	PMC_PRIORITY_FINAL, /* the reading at stop, which is never refused */
};

/* The space that only PMC_PRIORITY_FINAL may use. */
#define PMC_FINAL_RESERVE_BYTES 8192

struct pmc_buffer {
	u8 *base;
	u64 mask;
	u64 head; /* the next free byte; positions are as in struct pmcsample_control */
	u64 limit; /* a record that ends by here needs no further check */
	u64 stack_limit; /* the same for PMC_PRIORITY_STACK */
	u64 committed;
	u64 time_ns; /* the timestamp of every record from begin to commit */
	struct pmcsample_control *control; /* user-writable: nothing read from it is trusted */
	enum pmc_priority priority;
	u32 subbuffer_bytes;
	unsigned int cpu;
	u64 subbuffer_end;
	u64 consumed; /* rounded down to a sub-buffer */
	struct rchan_buf *relay;
	struct pmc_channel *channel;
};

/* Call with hotplug excluded, once @cpu is online. It does nothing a second time. */
int pmc_buffer_attach(struct pmc_buffer *buffer, struct pmc_channel *channel, unsigned int cpu);

/* Whether @bytes, padding included, would fit now. */
bool pmc_buffer_has_room(struct pmc_buffer *buffer, size_t bytes);

/* Reserve from @least to *@bytes bytes, and say how many. Returns NULL for want of space. */
void *pmc_buffer_reserve_some(struct pmc_buffer *buffer, enum pmc_priority priority, size_t least,
			      size_t *bytes);
void *pmc_buffer_reserve_slow(struct pmc_buffer *buffer, size_t bytes);

static __always_inline void pmc_buffer_read_clock(struct pmc_buffer *buffer)
{
	/* The NMI-safe clock can step back a little. */
	buffer->time_ns = max(ktime_get_mono_fast_ns(), buffer->time_ns);
}

static __always_inline void pmc_buffer_begin(struct pmc_buffer *buffer, enum pmc_priority priority)
{
	/*
	 * Tell the collector that a record with an earlier time may still come; ring_set_drain() in
	 * user/live/module/ring_set.c then holds back its watermark. No barrier orders this store
	 * before the clock is read: PMCSAMPLE_CLOCK_SLACK_NS covers the time it takes to be seen.
	 */
	WRITE_ONCE(buffer->control->commit, buffer->committed | PMCSAMPLE_COMMIT_WRITING);
	buffer->priority = priority;
	pmc_buffer_read_clock(buffer);
}

/* Returns NULL for want of space. The caller must write every byte. */
static __always_inline void *pmc_buffer_reserve(struct pmc_buffer *buffer, size_t bytes)
{
	u64 head = buffer->head;

	if (unlikely(head + bytes > buffer->limit))
		return pmc_buffer_reserve_slow(buffer, bytes);
	buffer->head = head + bytes;
	return buffer->base + (head & buffer->mask);
}

/* As pmc_buffer_reserve_some(), for PMC_PRIORITY_STACK. */
static __always_inline void *pmc_buffer_reserve_stack(struct pmc_buffer *buffer, size_t least,
						      size_t *bytes)
{
	u64 head = buffer->head;

	if (unlikely(head + *bytes > buffer->stack_limit))
		return pmc_buffer_reserve_some(buffer, PMC_PRIORITY_STACK, least, bytes);
	buffer->head = head + *bytes;
	return buffer->base + (head & buffer->mask);
}

/* Give back the end of the last reservation. */
static inline void pmc_buffer_unreserve(struct pmc_buffer *buffer, size_t bytes)
{
	buffer->head -= bytes;
}

static __always_inline void pmc_buffer_commit(struct pmc_buffer *buffer)
{
	buffer->committed = buffer->head;

	/*
	 * Orders the records' bytes before the new position, so that the collector never reads a
	 * record that is half written. Pairs with the acquire of commit in ring_claim(), in
	 * user/live/module/ring.c.
	 */
	smp_store_release(&buffer->control->commit, buffer->head);
}

static __always_inline void pmc_buffer_fill_header(const struct pmc_buffer *buffer,
						   struct pmcsample_header *header, u8 type,
						   u8 detail, size_t bytes, u32 tid)
{
	header->type = type;
	header->detail = detail;
	header->size = bytes;
	header->tid = tid;
	header->time_ns = buffer->time_ns;
}

#endif
