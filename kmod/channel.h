/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The memory that a session shares with the collector: a buffer for each CPU, which relay
 * allocates, and a control area with their positions. This side maps them and wakes the collector;
 * buffer.h writes to them.
 */
#ifndef PMC_CHANNEL_H
#define PMC_CHANNEL_H

#include <linux/irq_work.h>
#include <linux/poll.h>
#include <linux/relay.h>

#include "pmcsample.h"

struct pmc_channel {
	struct pmcsample_layout layout;
	struct rchan_buf **buffers; /* by CPU; NULL for one that has never been online */
	struct pmcsample_control *controls;
	const u64 *hints; /* after the controls, and user-writable too; or NULL */
	struct irq_work wake;
	wait_queue_head_t readers;
	atomic_t cpu_returned; /* a CPU has come online since the last poll */
};

/* @channel starts zeroed. @buffer_bytes is as the user gave it. */
int pmc_channel_init(struct pmc_channel *channel, u32 buffer_bytes, bool has_hints);

/* The buffer of @cpu, which is online and stays so. It is made at the first call. NULL on failure. */
struct rchan_buf *pmc_channel_open_buffer(struct pmc_channel *channel, unsigned int cpu);

/* Also after a failed init. Every writer must have finished. */
void pmc_channel_fini(struct pmc_channel *channel);

int pmc_channel_mmap(struct pmc_channel *channel, struct vm_area_struct *vma);
__poll_t pmc_channel_poll(struct pmc_channel *channel, struct file *file, poll_table *wait);

/* Tell the collector that @cpu has come online. */
void pmc_channel_announce_cpu(struct pmc_channel *channel, unsigned int cpu);

static inline bool pmc_channel_wants_draining(const struct pmc_channel *channel, u64 unread_bytes)
{
	return unread_bytes >= channel->layout.buffer_bytes / 4;
}

/* Safe in an NMI and under the run-queue lock. */
static inline void pmc_channel_wake(struct pmc_channel *channel)
{
	irq_work_queue(&channel->wake);
}

#endif
