// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>

#include "channel.h"
#include "compat/mm.h"

#define MIN_SUBBUFFERS 8
#define MAX_SUBBUFFER_BYTES SZ_64K /* so that every record's size fits its 16 bits */

/*
 * For a SETUP that gives no size: a budget for the machine, shared out within these bounds.
 * pmccollect always gives a size of its own.
 */
#define DEFAULT_BUDGET_BYTES SZ_64M
#define DEFAULT_MIN_BYTES SZ_2M
#define DEFAULT_MAX_BYTES SZ_8M

#define NODE_PATIENCE_MS 200

/*
 * We give relay no files: debugfs does not forward mmap(), and lockdown refuses relay's files
 * there. For a channel without a name, relay never follows the dentry that this returns. It must
 * not be NULL, though.
 *
 * Relay allocates all of a channel's buffers on its caller's node. So each CPU has a channel of its
 * own, with a single "global" buffer, which relay files under CPU 0.
 */
static struct dentry *create_no_file(const char *name, struct dentry *parent, umode_t mode,
				     struct rchan_buf *buffer, int *is_global)
{
	*is_global = true;
	return (struct dentry *)buffer;
}

static int remove_no_file(struct dentry *dentry)
{
	return 0;
}

/* Not const, which relay_open() in older kernels would refuse. */
static struct rchan_callbacks callbacks = {
	.create_buf_file = create_no_file,
	.remove_buf_file = remove_no_file,
};

static void wake_readers(struct irq_work *work)
{
	wake_up_interruptible(&container_of(work, struct pmc_channel, wake)->readers);
}

/* Returns 0 if memory is short. We check, because relay would call the OOM killer, not fail. */
static u32 choose_buffer_bytes(u32 asked)
{
	u64 cpus = num_online_cpus();
	u64 affordable = (u64)si_mem_available() * PAGE_SIZE / 2 / cpus;
	u64 bytes = asked;

	if (!asked) {
		bytes = clamp_t(u64, DEFAULT_BUDGET_BYTES / cpus, DEFAULT_MIN_BYTES,
				DEFAULT_MAX_BYTES);
		bytes = min(bytes, affordable / 4);
	}
	bytes = roundup_pow_of_two(max_t(u64, bytes, PMCSAMPLE_MIN_BUFFER_BYTES));
	return bytes <= affordable ? bytes : 0;
}

int pmc_channel_init(struct pmc_channel *channel, u32 buffer_bytes, bool has_hints)
{
	size_t hints_offset = PAGE_ALIGN(nr_cpu_ids * sizeof(*channel->controls));
	struct pmcsample_layout *layout = &channel->layout;

	init_waitqueue_head(&channel->readers);
	init_irq_work(&channel->wake, wake_readers);

	layout->buffer_bytes = choose_buffer_bytes(buffer_bytes);
	if (!layout->buffer_bytes)
		return -ENOMEM;
	layout->subbuffer_bytes =
		min_t(u32, layout->buffer_bytes / MIN_SUBBUFFERS, MAX_SUBBUFFER_BYTES);
	layout->control_bytes = hints_offset + (has_hints ? PMCSAMPLE_HINTS_BYTES : 0);
	layout->data_offset = layout->control_bytes;

	channel->controls = vmalloc_user(layout->control_bytes);
	if (channel->controls && has_hints)
		channel->hints = (void *)channel->controls + hints_offset;
	channel->buffers = kcalloc(nr_cpu_ids, sizeof(struct rchan_buf *), GFP_KERNEL);
	return channel->controls && channel->buffers ? 0 : -ENOMEM;
}

struct allocation {
	struct work_struct work;
	struct completion done;
	const struct pmcsample_layout *layout;
	struct rchan *relay;
};

static void allocate(struct work_struct *work)
{
	struct allocation *allocation = container_of(work, struct allocation, work);
	const struct pmcsample_layout *layout = allocation->layout;

	allocation->relay =
		relay_open(NULL, NULL, layout->subbuffer_bytes,
			   layout->buffer_bytes / layout->subbuffer_bytes, &callbacks, NULL);
	complete(&allocation->done);
}

/* If real-time work holds all of @node's CPUs, a buffer on the wrong node is better than a hang. */
static struct rchan *allocate_on_node(const struct pmcsample_layout *layout, int node)
{
	struct allocation allocation = { .layout = layout };

	init_completion(&allocation.done);
	INIT_WORK_ONSTACK(&allocation.work, allocate);
	if (num_online_nodes() > 1) {
		queue_work_node(node, system_unbound_wq, &allocation.work);
		wait_for_completion_timeout(&allocation.done, msecs_to_jiffies(NODE_PATIENCE_MS));
		cancel_work_sync(&allocation.work);
	}
	if (!allocation.relay)
		allocate(&allocation.work);
	destroy_work_on_stack(&allocation.work);
	return allocation.relay;
}

struct rchan_buf *pmc_channel_open_buffer(struct pmc_channel *channel, unsigned int cpu)
{
	struct rchan *relay;

	if (channel->buffers[cpu])
		return channel->buffers[cpu];
	relay = allocate_on_node(&channel->layout, cpu_to_node(cpu));
	if (!relay)
		return NULL;

	/* Orders the buffer's pages before the pointer. Pairs with the acquire in find_pages(). */
	smp_store_release(&channel->buffers[cpu], *per_cpu_ptr(relay->buf, 0));
	return channel->buffers[cpu];
}

void pmc_channel_fini(struct pmc_channel *channel)
{
	unsigned int cpu;

	irq_work_sync(&channel->wake);
	for (cpu = 0; channel->buffers && cpu < nr_cpu_ids; cpu++)
		if (channel->buffers[cpu])
			relay_close(channel->buffers[cpu]->chan);
	kfree(channel->buffers);
	vfree(channel->controls);
}

/* The pages from file offset @pgoff to the end of their buffer, or NULL if there is no buffer. */
static struct page **find_pages(const struct pmc_channel *channel, pgoff_t pgoff,
				unsigned long *nr_pages)
{
	unsigned long buffer_pages = channel->layout.buffer_bytes >> PAGE_SHIFT;
	unsigned long index = pgoff - (channel->layout.data_offset >> PAGE_SHIFT);
	unsigned long cpu = index / buffer_pages;
	struct rchan_buf *buffer;

	*nr_pages = buffer_pages - index % buffer_pages;
	if (cpu >= nr_cpu_ids)
		return NULL;

	/* Pairs with the release in pmc_channel_open_buffer(). */
	buffer = smp_load_acquire(&channel->buffers[cpu]);
	return buffer ? &buffer->page_array[index % buffer_pages] : NULL;
}

/* map_data() maps every buffer that exists. This serves the CPUs that come online later. */
static vm_fault_t data_fault(struct vm_fault *fault)
{
	unsigned long nr_pages;
	struct page **pages = find_pages(fault->vma->vm_private_data, fault->pgoff, &nr_pages);

	if (!pages)
		return VM_FAULT_SIGBUS;
	get_page(pages[0]);
	fault->page = pages[0];
	return 0;
}

static const struct vm_operations_struct data_operations = {
	.fault = data_fault,
};

/* Map every page now, so that the collector takes no faults while it is measuring. */
static int map_data(struct pmc_channel *channel, struct vm_area_struct *vma)
{
	unsigned long done, nr_pages, left;
	struct page **pages;
	int error = 0;

	if (vma->vm_flags & VM_WRITE)
		return -EACCES;
	vm_flags_clear(vma, VM_MAYWRITE);
	vma->vm_ops = &data_operations;
	vma->vm_private_data = channel;

	for (done = 0; !error && done < vma_pages(vma); done += nr_pages) {
		pages = find_pages(channel, vma->vm_pgoff + done, &nr_pages);
		left = min(nr_pages, vma_pages(vma) - done);
		if (pages)
			error = vm_insert_pages(vma, vma->vm_start + done * PAGE_SIZE, pages,
						&left);
	}
	return error;
}

int pmc_channel_mmap(struct pmc_channel *channel, struct vm_area_struct *vma)
{
	pgoff_t data = channel->layout.data_offset >> PAGE_SHIFT;
	pgoff_t end = data + (pgoff_t)nr_cpu_ids * (channel->layout.buffer_bytes >> PAGE_SHIFT);

	if (!(vma->vm_flags & VM_MAYSHARE) || vma->vm_pgoff >= end ||
	    vma_pages(vma) > end - vma->vm_pgoff)
		return -EINVAL;

	/*
	 * Keep the mapping out of children, where it would hold the session open, and out of core
	 * dumps, since the buffers hold other processes' stacks.
	 */
	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	if (vma->vm_pgoff >= data)
		return map_data(channel, vma);
	if (vma_pages(vma) > data - vma->vm_pgoff)
		return -EINVAL;
	return remap_vmalloc_range(vma, channel->controls, vma->vm_pgoff);
}

__poll_t pmc_channel_poll(struct pmc_channel *channel, struct file *file, poll_table *wait)
{
	const struct pmcsample_control *control;
	unsigned int cpu;

	poll_wait(file, &channel->readers, wait);

	/* The exchange is fully ordered, and pairs with pmc_channel_announce_cpu(). */
	if (atomic_xchg(&channel->cpu_returned, 0))
		return EPOLLIN | EPOLLRDNORM;
	for_each_possible_cpu(cpu) {
		control = &channel->controls[cpu];
		if (pmc_channel_wants_draining(channel, READ_ONCE(control->commit) -
								READ_ONCE(control->consumed)))
			return EPOLLIN | EPOLLRDNORM;
	}
	return 0;
}

void pmc_channel_announce_cpu(struct pmc_channel *channel, unsigned int cpu)
{
	struct pmcsample_control *control = &channel->controls[cpu];

	WRITE_ONCE(control->onlines, READ_ONCE(control->onlines) + 1);

	/*
	 * Orders the store to onlines before the flag, so that a collector that the flag wakes
	 * finds the new count in device_cpu_returned(), in user/live/module/device.c. Pairs with
	 * the exchange in pmc_channel_poll().
	 */
	atomic_set_release(&channel->cpu_returned, 1);
	wake_up_interruptible(&channel->readers);
}
