// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/sizes.h>

#include "arch/arch.h"
#include "compat/mm.h"
#include "goroutine.h"

/* The runtime's struct m, for a thread, starts with its system stack. Go 1.25 moved the rest. */
#define THREAD_ID 64
#define THREAD_GOROUTINE 184
#define BEFORE_1_25 8

/* In C code only thread-local storage has the goroutine, at an offset that the linker chose. */
#define TLS_WORDS 48

/* The vDSO saves the frame pointer within this many words of its stack pointer. */
#define VDSO_WORDS 32

/* Without a callback, a system stack that is not in use holds less than this. */
#define IDLE_SYSTEM_BYTES 160

/* The runtime allocates in units of 8 KB, and a system stack takes only a few. */
#define HEAP_UNIT SZ_8K
#define MOST_OWN_SYSTEM_BYTES SZ_64K

/* Returns 0 for a word that cannot be read. */
static u64 read_word(struct pmc_pages *pages, unsigned long address)
{
	u64 word;

	return pmc_pages_read(pages, &word, address, sizeof(word)) ? word : 0;
}

static bool read_stack(struct pmc_pages *pages, unsigned long address, struct pmc_go_stack *stack)
{
	struct pmc_go_head *head = &stack->head;

	BUILD_BUG_ON(sizeof(*head) != PMCSAMPLE_GO_HEAD_BYTES);
	stack->address = 0;
	if (address < PAGE_SIZE || !IS_ALIGNED(address, sizeof(u64)) ||
	    pmc_pages_read_present(pages, head, address, sizeof(*head)) != sizeof(*head) ||
	    head->low >= head->high || head->high > TASK_SIZE_MAX)
		return false;
	stack->address = address;
	return true;
}

static bool read_goroutine(struct pmc_pages *pages, unsigned long thread, size_t offset,
			   struct pmc_go_stack *stack)
{
	if (read_stack(pages, read_word(pages, thread + offset), stack) &&
	    (stack->head.thread != thread || stack->head.self != stack->address))
		stack->address = 0;
	return stack->address;
}

/* @g may be any of the thread's struct g. The thread and its stacks must point to each other. */
static bool try_thread_of(struct pmc_pages *pages, unsigned long g, unsigned long sp,
			  struct pmc_go_thread *go)
{
	unsigned long thread;
	pid_t tid;

	if (!read_stack(pages, g, &go->goroutine))
		return false;
	thread = go->goroutine.head.thread;
	if (!read_stack(pages, read_word(pages, thread), &go->system) ||
	    go->system.head.thread != thread)
		return false;
	if (!read_goroutine(pages, thread, THREAD_GOROUTINE, &go->goroutine))
		read_goroutine(pages, thread, THREAD_GOROUTINE + BEFORE_1_25, &go->goroutine);
	go->may_be_in_vdso = g != go->system.address;
	if (pmc_go_stack_holds(&go->goroutine, sp))
		return true;

	/* C code may have another thread's goroutine in a register. */
	tid = task_pid_vnr(current);
	return read_word(pages, thread + THREAD_ID) == tid ||
	       read_word(pages, thread + THREAD_ID + BEFORE_1_25) == tid;
}

bool pmc_go_find_thread(struct pmc_pages *pages, unsigned long g, unsigned long sp,
			struct pmc_go_thread *go)
{
	unsigned long slot = pmc_arch_thread_pointer();
	int i;

	if (try_thread_of(pages, g, sp, go))
		return true;
	/* A thread that has never run Go code has no alternate stack. */
	for (i = 0; current->sas_ss_size && i < TLS_WORDS; i++) {
		slot += PMC_TLS_STEP;
		if (try_thread_of(pages, read_word(pages, slot), sp, go))
			return true;
	}
	return false;
}

unsigned long pmc_go_system_top(const struct pmc_go_thread *go, unsigned long sp)
{
	const struct pmc_go_head *head = &go->system.head;

	/* The bounds of a C library's stack are only the runtime's guess. */
	if (!pmc_go_stack_holds(&go->system, sp) || !IS_ALIGNED(head->high, HEAP_UNIT) ||
	    head->high - head->low > MOST_OWN_SYSTEM_BYTES ||
	    !is_power_of_2(head->high - head->low))
		return 0;
	return head->high;
}

bool pmc_go_is_called_back(const struct pmc_go_thread *go)
{
	const struct pmc_go_head *head = &go->system.head;

	return head->saved_sp && head->saved_sp < head->high &&
	       head->high - head->saved_sp >= IDLE_SYSTEM_BYTES;
}

static unsigned long lower_if_on(const struct pmc_go_stack *stack, unsigned long lowest,
				 unsigned long address)
{
	return pmc_go_stack_holds(stack, address) ? min(lowest, address) : lowest;
}

unsigned long pmc_go_goroutine_sp(struct pmc_pages *pages, const struct pmc_go_thread *go,
				  unsigned long sp, unsigned long fp)
{
	const struct pmc_go_stack *stack = &go->goroutine;
	unsigned long lowest = lower_if_on(stack, ULONG_MAX, stack->head.saved_sp);
	int i;

	/* A call to the vDSO saves nothing, but its frame pointer is still the goroutine's. */
	if (go->may_be_in_vdso) {
		lowest = lower_if_on(stack, lowest, fp);
		for (i = 0; i < VDSO_WORDS && sp < go->system.head.saved_sp; i++, sp += sizeof(u64))
			lowest = lower_if_on(stack, lowest, read_word(pages, sp));
	}
	return lowest == ULONG_MAX ? 0 : lowest;
}
