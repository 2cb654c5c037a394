// SPDX-License-Identifier: GPL-2.0
#include <linux/mm_types.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <asm/sigcontext.h>
#include <asm/ucontext.h>

#include "session.h"
#include "stack.h"

/* The kernel leaves at least this much below the main stack free of mappings. */
#define MAIN_STACK_GAP SZ_128M

/* With the top unknown, this many absent pages in a row are taken for the end. */
#define ABSENT_RUN_PAGES 8

/* The most that a signal frame takes, with the largest vector registers. */
#define SIGNAL_FRAME_BYTES SZ_128K
#define SIGNAL_FRAME_ALIGN 16

struct copy {
	struct pmc_buffer *buffer;
	unsigned long budget; /* of address space, present or not */
	u32 copied;
};

/* Read up to the first absent page. Returns the number of bytes. */
static size_t read_present(u8 *to, unsigned long from, size_t bytes)
{
	size_t done, step;

	for (done = 0; done < bytes; done += step) {
		step = min_t(size_t, bytes - done, PAGE_SIZE - offset_in_page(from + done));
		if (!pmc_arch_read_user(to + done, from + done, step))
			break;
	}
	return done;
}

/* Write at most one record. Returns its bytes of data, 0 at an absent page, or -ENOSPC. */
static long copy_run(struct copy *copy, unsigned long from, size_t wanted)
{
	struct pmc_buffer *buffer = copy->buffer;
	struct pmcsample_stack *record;
	size_t reserved = sizeof(*record) + wanted;
	size_t least = sizeof(*record) + sizeof(u64);
	size_t got, used;

	/* Rather pad than split a small stack: in one piece, it is unwound where it lies. */
	if (reserved <= buffer->channel->layout.subbuffer_bytes / 2)
		least = reserved;
	record = pmc_buffer_reserve_some(buffer, PMC_URGENCY_STACK, least, &reserved);
	if (!record)
		return -ENOSPC;

	got = read_present(record->data, from, reserved - sizeof(*record));
	used = got ? sizeof(*record) + got : 0;
	pmc_buffer_fill_header(buffer, &record->header, PMCSAMPLE_RECORD_STACK, 0, used, 0);
	record->address = from;
	pmc_buffer_unreserve(buffer, reserved - used);
	copy->copied += got;
	return got;
}

/* @top is 0 when it is unknown. */
static enum pmcsample_stack_end copy_span(struct copy *copy, unsigned long sp, unsigned long top)
{
	unsigned long from = round_down(sp - min_t(unsigned long, sp, PMC_RED_ZONE_BYTES), 8);
	unsigned long limit = round_down(sp + copy->budget, 8);
	unsigned long end = top ? min(round_up(top, 8), limit) : limit;
	unsigned int absent = 0;
	long got;

	while (from < end) {
		got = copy_run(copy, from, end - from);
		if (got < 0)
			return PMCSAMPLE_STACK_SHED;
		absent = got ? 0 : absent + 1;
		if (!top && absent >= ABSENT_RUN_PAGES)
			return PMCSAMPLE_STACK_ABSENT;
		from = got ? from + got : PAGE_ALIGN(from + 1);
	}
	copy->budget -= min(copy->budget, end - min(end, sp));
	return top && top <= limit ? PMCSAMPLE_STACK_TOP : PMCSAMPLE_STACK_LIMIT;
}

static unsigned long find_top(unsigned long sp, unsigned long budget)
{
	unsigned long start_stack = current->mm->start_stack;
	unsigned long thread_pointer;

	if (start_stack - sp < MAIN_STACK_GAP)
		return start_stack + sizeof(long);

	/* C libraries put a thread's control block just above its stack. */
	thread_pointer = pmc_arch_thread_pointer();
	return thread_pointer - sp <= budget ? thread_pointer : 0;
}

static enum pmcsample_stack_end copy_stack(struct copy *copy, unsigned long sp)
{
	if (sp >= TASK_SIZE_MAX)
		return PMCSAMPLE_STACK_ABSENT;
	return copy_span(copy, sp, find_top(sp, copy->budget));
}

/*
 * The stack pointer that the first signal on the alternate stack interrupted, or 0. The frame's size
 * depends on the CPU, so search down from the top for the context, which describes this very stack.
 */
static unsigned long find_interrupted_sp(unsigned long sp, unsigned long top)
{
	unsigned long floor = top - min_t(unsigned long, top - sp, SIGNAL_FRAME_BYTES);
	unsigned long context, saved;
	stack_t stack;

	if (top - floor < sizeof(struct ucontext))
		return 0;
	for (context = round_down(top - sizeof(struct ucontext), SIGNAL_FRAME_ALIGN);
	     context >= floor && context < top; context -= SIGNAL_FRAME_ALIGN) {
		if (!pmc_arch_read_user(&stack, context + offsetof(struct ucontext, uc_stack),
					sizeof(stack))) {
			context = round_down(context, PAGE_SIZE);
			continue;
		}
		if ((unsigned long)stack.ss_sp == current->sas_ss_sp &&
		    stack.ss_size == current->sas_ss_size &&
		    pmc_arch_read_user(&saved, context + offsetof(struct ucontext, uc_mcontext.sp),
				       sizeof(saved)) &&
		    !on_sig_stack(saved))
			return saved;
	}
	return 0;
}

static enum pmcsample_stack_end copy_signal_stacks(struct copy *copy, unsigned long sp)
{
	unsigned long top = current->sas_ss_sp + current->sas_ss_size;
	enum pmcsample_stack_end end;

	if (top < sp || top > TASK_SIZE_MAX)
		return copy_stack(copy, sp);
	end = copy_span(copy, sp, top);
	if (end != PMCSAMPLE_STACK_TOP)
		return end;
	sp = find_interrupted_sp(sp, top);
	return sp ? copy_stack(copy, sp) : end;
}

void pmc_stack_copy(struct pmc_cpu *cpu, unsigned long sp, struct pmcsample_sample *sample)
{
	struct copy copy = { &cpu->buffer, cpu->session->config.setup.max_stack_bytes };

	if (!copy.budget)
		return;
	sample->stack_end =
		on_sig_stack(sp) ? copy_signal_stacks(&copy, sp) : copy_stack(&copy, sp);
	sample->stack_bytes = copy.copied;
	if (sample->stack_end == PMCSAMPLE_STACK_SHED)
		cpu->tally.shed_stacks++;
}
