// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "compat/mm.h"
#include "cpus.h"
#include "marks.h"
#include "regions.h"
#include "stream.h"

static struct page *status_page;

void pmc_marks_enable(bool takes_marks)
{
	struct pmcsample_mark_page *status = page_address(status_page);

	WRITE_ONCE(status->session_open, takes_marks);
}

static __always_inline void write_mark(struct pmc_cpu *cpu, const struct pmc_region_name *name,
				       size_t length)
{
	struct pmc_identity who = pmc_target_identify(cpu->target, current);
	struct pmcsample_mark *mark;
	unsigned int region, words, i;

	if (who.role != PMCSAMPLE_ROLE_TARGET)
		return;
	if (unlikely(cpu->paused))
		who.role = PMCSAMPLE_ROLE_OTHER;
	region = length ? pmc_regions_number(cpu->regions, name, length) : 0;
	words = region ? pmc_region_words(length) : 1;

	pmc_stream_begin(cpu, PMC_PRIORITY_NORMAL);
	pmc_tally(cpu, PMCTALLY_REGION, region);
	mark = pmc_stream_own_reading(cpu, PMCSAMPLE_RECORD_MARK, who,
				      sizeof(*mark) + words * sizeof(u64));
	if (mark) {
		mark->region = region;
		mark->name_bytes = region ? length : 0;
		for (i = 0; i < words; i++)
			((u64 *)mark->name)[i] = region ? name->words[i] : 0;
	}
	if (!mark || (length && !region))
		cpu->stats.dropped_marks++;
	pmc_stream_end(cpu);
}

static void take_name(const struct pmc_region_name *name, size_t length)
{
	struct pmc_cpu *cpu;

	local_irq_disable();
	cpu = pmc_cpus_recording();
	if (cpu && !cpu->sums_roles)
		write_mark(cpu, name, length);
	local_irq_enable();
}

static noinline int take_user_name(const char __user *text)
{
	struct pmc_region_name name = {};
	long length = strncpy_from_user(name.text, text, sizeof(name.text) - 1);

	if (length < 0)
		return length;
	take_name(&name, length);
	return 0;
}

static int take_mark(unsigned long text)
{
	if (text)
		return take_user_name((const char __user *)text);
	take_name(NULL, 0);
	return 0;
}

static long marks_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	return command == PMCSAMPLE_MARK ? take_mark(argument) : -ENOTTY;
}

/* This spares the caller a second system call; see PMCSAMPLE_MARK. */
static int marks_fadvise(struct file *file, loff_t offset, loff_t length, int advice)
{
	return advice == PMCSAMPLE_MARK && length == -1 ? take_mark(offset) : -EINVAL;
}

static int marks_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (vma->vm_pgoff || vma_pages(vma) != 1)
		return -EINVAL;
	if (vma->vm_flags & VM_WRITE)
		return -EACCES;
	vm_flags_clear(vma, VM_MAYWRITE);
	vm_flags_set(vma, VM_DONTEXPAND);
	return vm_insert_page(vma, vma->vm_start, status_page);
}

static const struct file_operations marks_operations = {
	.owner = THIS_MODULE,
	.open = nonseekable_open,
	.unlocked_ioctl = marks_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.fadvise = marks_fadvise,
	.mmap = marks_mmap,
};

static struct miscdevice marks_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "pmcmark",
	.fops = &marks_operations,
	.mode = 0666,
};

int pmc_marks_register(void)
{
	int result;

	status_page = alloc_page(GFP_KERNEL | __GFP_ZERO);
	if (!status_page)
		return -ENOMEM;
	result = misc_register(&marks_device);
	if (result)
		put_page(status_page);
	return result;
}

void pmc_marks_unregister(void)
{
	misc_deregister(&marks_device);
	put_page(status_page);
}
