// SPDX-License-Identifier: GPL-2.0
#include <linux/mm_types.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "compat/mm.h"
#include "goroutine.h"
#include "pages.h"
#include "signal_stack.h"
#include "stack.h"

/* The kernel leaves at least this much below the main stack free of mappings. */
#define MAIN_STACK_GAP SZ_128M

/* With the top unknown, a copy that ends in this many absent pages has probably passed it. */
#define ABSENT_RUN_PAGES 8

struct copy {
	struct pmc_buffer *buffer;
	unsigned long budget; /* bytes of address space still allowed, present or not */
	u32 copied;
	unsigned int absent; /* pages in a row, at the end so far */
	struct pmc_pages pages;
};

/* Write at most one record. Returns its bytes of data, 0 at an absent page, or -ENOSPC. */
static long copy_run(struct copy *copy, unsigned long from, size_t wanted)
{
	struct pmc_buffer *buffer = copy->buffer;
	struct pmcsample_stack *record;
	size_t reserved = sizeof(*record) + wanted;
	size_t least = sizeof(*record) + sizeof(u64);
	size_t got, used;

	/*
	 * Keep a small stack in one record, even if that pads out the sub-buffer: the collector can
	 * then unwind it in place, without joining pieces.
	 */
	if (reserved <= buffer->subbuffer_bytes / 2)
		least = reserved;
	record = pmc_buffer_reserve_stack(buffer, least, &reserved);
	if (!record)
		return -ENOSPC;

	got = pmc_pages_read_present(&copy->pages, record->data, from, reserved - sizeof(*record));
	used = got ? sizeof(*record) + got : 0;
	pmc_buffer_fill_header(buffer, &record->header, PMCSAMPLE_RECORD_STACK, 0, used, 0);
	record->address = from;
	pmc_buffer_unreserve(buffer, reserved - used);
	copy->copied += got;
	return got;
}

/* Skips unreadable pages. Returns false if there is no more room or time. */
static bool copy_range(struct copy *copy, unsigned long from, unsigned long end)
{
	long got;

	while (from < end) {
		got = pmc_pages_is_readable(&copy->pages, from) ? copy_run(copy, from, end - from) :
								  0;
		if (got < 0 || copy->pages.is_late)
			return false;
		copy->absent = got ? 0 : copy->absent + 1;
		from = got ? from + got : PAGE_ALIGN(from + 1);
	}
	return true;
}

/* The frame of a caller that no hint vouches for may lie on either side of its record. */
static noinline bool copy_doubted(struct copy *copy, const struct pmc_chain *chain,
				  const struct pmcsample_chain *record, unsigned int count)
{
	bool was_doubted = chain->doubts_first, is_doubted;
	unsigned long at = record->first, next;
	unsigned int i;

	if (!(chain->all_links & PMCSAMPLE_LINK_DOUBTED))
		count = min(count, 1U);
	for (i = 0; i < count; i++, at = next, was_doubted = is_doubted) {
		next = PMCSAMPLE_LINK_STEP(record->links[i]);
		next = next ? min(at + next, chain->end) : chain->end;
		is_doubted = record->links[i] & PMCSAMPLE_LINK_DOUBTED;
		if ((was_doubted || is_doubted) &&
		    !copy_range(copy, at + PMCSAMPLE_FRAME_RECORD_BYTES, next))
			return false;
	}
	return true;
}

/* Like copy_range() from chain->next on, less the locals that the hints allow. */
static bool copy_chain(struct copy *copy, struct pmc_chain *chain)
{
	struct pmc_buffer *buffer = copy->buffer;
	unsigned long first = chain->next, end = chain->end;
	struct pmcsample_chain *record;
	size_t reserved = min_t(
		size_t, struct_size(record, links, (end - first) / PMCSAMPLE_FRAME_RECORD_BYTES),
		buffer->subbuffer_bytes / 8);
	unsigned int count;
	size_t used;

	record = pmc_buffer_reserve_stack(buffer, reserved, &reserved);
	if (!record)
		return false;
	count = pmc_chain_follow(chain, &copy->pages, record->links,
				 (reserved - sizeof(*record)) / sizeof(u64));
	used = count ? struct_size(record, links, count) : 0;
	pmc_buffer_fill_header(buffer, &record->header, PMCSAMPLE_RECORD_CHAIN, 0, used, 0);
	record->first = first;
	record->last = chain->last;
	pmc_buffer_unreserve(buffer, reserved - used);
	copy->copied += count * sizeof(u64);
	if (count && (chain->doubts_first || chain->all_links & PMCSAMPLE_LINK_DOUBTED) &&
	    !copy_doubted(copy, chain, record, count))
		return false;
	return !chain->next || copy_range(copy, chain->next, end);
}

/*
 * Copy from just below @sp to @top, which is 0 when it is unknown. With a @chain, use that from its
 * first record on, if that lies between them.
 */
static __always_inline enum pmcsample_stack_end
copy_span_by(struct copy *copy, unsigned long sp, unsigned long top, struct pmc_chain *chain)
{
	unsigned long from = round_down(sp - min_t(unsigned long, sp, PMC_RED_ZONE_BYTES), 8);
	unsigned long limit = round_down(sp + copy->budget, 8);
	unsigned long end = top ? min(round_up(top, 8), limit) : limit;
	bool is_whole;

	copy->absent = 0;
	if (chain && IS_ALIGNED(chain->next, 8) && chain->next >= sp && chain->next < end) {
		chain->end = end;
		is_whole = copy_range(copy, from, chain->next) && copy_chain(copy, chain);
	} else {
		is_whole = copy_range(copy, from, end);
	}
	if (!is_whole)
		return copy->pages.is_late ? PMCSAMPLE_STACK_LIMIT : PMCSAMPLE_STACK_SHED;
	copy->budget -= min(copy->budget, end - min(end, sp));
	if (!top && copy->absent >= ABSENT_RUN_PAGES)
		return PMCSAMPLE_STACK_ABSENT;
	return top && top <= limit ? PMCSAMPLE_STACK_TOP : PMCSAMPLE_STACK_LIMIT;
}

static enum pmcsample_stack_end copy_span(struct copy *copy, unsigned long sp, unsigned long top)
{
	return copy_span_by(copy, sp, top, NULL);
}

static bool is_on_main_stack(const struct mm_struct *mm, unsigned long sp)
{
	return mm->start_stack - sp < MAIN_STACK_GAP;
}

unsigned long pmc_stack_top(const struct mm_struct *mm, unsigned long thread_pointer,
			    unsigned long sp, unsigned long most_bytes)
{
	if (is_on_main_stack(mm, sp))
		return mm->start_stack + sizeof(long);

	/* C libraries put a thread's control block just above its stack. */
	return thread_pointer - sp <= most_bytes ? thread_pointer : 0;
}

static unsigned long find_top(unsigned long sp, unsigned long budget)
{
	return pmc_stack_top(current->mm, pmc_arch_thread_pointer(), sp, budget);
}

/*
 * Whether to search for a signal stack that SS_AUTODISARM has made the kernel forget. Nearly every
 * sample is on its thread's own stack and must not pay for that, so two cheap tests come first: the
 * main stack with no signal blocked, and another thread's stack with a known top.
 */
static bool may_be_disarmed(unsigned long sp, unsigned long top)
{
	if (is_on_main_stack(current->mm, sp) ? sigisemptyset(&current->blocked) :
						top && !thread_group_leader(current))
		return false;
	return pmc_signal_stack_may_be_in_use();
}

/* The heads that tell the collector where the other stack goes on, and then that stack. */
static enum pmcsample_stack_end copy_other_go_stack(struct copy *copy,
						    const struct pmc_go_thread *go,
						    unsigned long sp, unsigned long top)
{
	if (copy_run(copy, go->goroutine.address, PMCSAMPLE_GO_HEAD_BYTES) < 0 ||
	    copy_run(copy, go->system.address, PMCSAMPLE_GO_HEAD_BYTES) < 0)
		return PMCSAMPLE_STACK_SHED;
	return copy_span(copy, sp, top);
}

/* Like copy_span(), in what may be a Go program. Out of line, so that others pay nothing for it. */
static noinline enum pmcsample_stack_end copy_go_stacks(struct copy *copy, unsigned long g,
							unsigned long sp, unsigned long fp,
							unsigned long top)
{
	enum pmcsample_stack_end end, other_end;
	unsigned long other_sp, other_top;
	struct pmc_go_thread go;

	if (!pmc_go_find_thread(&copy->pages, g, sp, &go))
		return copy_span(copy, sp, top);
	if (pmc_go_stack_holds(&go.goroutine, sp)) {
		top = go.goroutine.head.high;
		other_sp = pmc_go_is_called_back(&go) ? go.system.head.saved_sp : 0;
		other_top = pmc_go_system_top(&go, other_sp) ?: find_top(other_sp, copy->budget);
	} else {
		top = pmc_go_system_top(&go, sp) ?: top;
		other_sp = pmc_go_goroutine_sp(&copy->pages, &go, sp, fp);
		other_top = go.goroutine.head.high;
	}
	end = copy_span(copy, sp, top);
	if (!other_sp || end == PMCSAMPLE_STACK_SHED || end == PMCSAMPLE_STACK_LIMIT)
		return end;
	other_end = copy_other_go_stack(copy, &go, other_sp, other_top);
	return other_end == PMCSAMPLE_STACK_TOP ? end : other_end;
}

static __always_inline enum pmcsample_stack_end copy_stacks(struct copy *copy, struct pmc_cpu *cpu,
							    const u64 *regs, unsigned long sp)
{
	struct pmc_signal_stack alternate = { current->sas_ss_sp, current->sas_ss_size };
	unsigned long top = find_top(sp, copy->budget), fp = regs[PMC_FP_REG];
	bool may_use_hints = cpu->chain.hints && top;
	enum pmcsample_stack_end end;

	if (sp >= TASK_SIZE_MAX)
		return PMCSAMPLE_STACK_ABSENT;
	if (pmc_signal_stack_holds(&alternate, sp) ||
	    (may_be_disarmed(sp, top) &&
	     pmc_signal_stack_find_disarmed(
		     &copy->pages, sp, min(top ?: ULONG_MAX, sp + copy->budget), &alternate))) {
		end = copy_span(copy, sp, alternate.base + alternate.size);
		if (end != PMCSAMPLE_STACK_TOP)
			return end;
		sp = pmc_signal_stack_interrupted_sp(&copy->pages, &alternate, sp, &fp);
		if (!sp)
			return end;
		top = find_top(sp, copy->budget);
		may_use_hints = false;
	}
	if (unlikely(pmc_go_may_be_running()))
		return copy_go_stacks(copy, regs[PMC_GO_REG], sp, fp, top);
	if (may_use_hints && pmc_chain_begin(&cpu->chain, cpu->who.pid, regs))
		return copy_span_by(copy, sp, top, &cpu->chain);
	return copy_span(copy, sp, top);
}

void pmc_stack_copy(struct pmc_cpu *cpu, unsigned long sp, u64 allowed_ns,
		    struct pmcsample_sample *sample)
{
	struct copy copy = { &cpu->buffer, cpu->max_stack_bytes, .pages.known = &cpu->known_pages };

	if (!copy.budget)
		return;
	copy.pages.deadline_ns = allowed_ns ? cpu->buffer.time_ns + allowed_ns : 0;
	sample->stack_end = copy_stacks(&copy, cpu, sample->words, sp);
	if (copy.pages.is_late) {
		sample->stack_end = PMCSAMPLE_STACK_LIMIT;
		sample->flags |= PMCSAMPLE_SAMPLE_STACK_LATE;
	}
	sample->stack_bytes = copy.copied;
	if (sample->stack_end == PMCSAMPLE_STACK_SHED)
		cpu->stats.shed_stacks++;
}
