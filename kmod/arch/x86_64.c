// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/cpu_entry_area.h>
#include <asm/unwind.h>

#include "arch.h"
#include "pmcsample_tally.h"

void pmc_arch_kernel_callchain(struct pt_regs *regs, struct pmc_callchain *chain)
{
	struct unwind_state state;
	unsigned long address;

	chain->first = 0;
	chain->end = 0;
	chain->slots[chain->end++] = regs->ip;

	/*
	 * Real registers always have X86_EFLAGS_FIXED set. A software event passes a partial set
	 * without it, and from those only the stack pointer can start the unwinder.
	 */
	if (regs->flags & X86_EFLAGS_FIXED)
		unwind_start(&state, current, regs, NULL);
	else
		unwind_start(&state, current, NULL, (unsigned long *)regs->sp);

	for (; !unwind_done(&state) && chain->end < PMC_CALLCHAIN_SLOTS;
	     unwind_next_frame(&state)) {
		address = unwind_get_return_address(&state);
		if (!address)
			break;
		if (chain->end > 1 || address != regs->ip)
			chain->slots[chain->end++] = address;
	}
}

/*
 * An NMI can come before the entry code has saved them, and task_pt_regs() then holds those of the
 * previous entry. The stack pointer shows it: that is still the user's, or holds a value for CR3, or
 * is on one of the CPU's entry and exception stacks, or is part of the way through task_pt_regs().
 */
bool pmc_arch_has_saved_user_regs(const struct pt_regs *regs)
{
	unsigned long entry_area = (unsigned long)get_cpu_entry_area(smp_processor_id());
	unsigned long saved = (unsigned long)task_pt_regs(current);

	return regs->sp >= PAGE_OFFSET && regs->sp - entry_area > sizeof(struct cpu_entry_area) &&
	       regs->sp - saved - 1 >= sizeof(struct pt_regs) + TOP_OF_KERNEL_STACK_PADDING;
}

bool pmc_arch_overflows_are_nmis(void)
{
	return true;
}

bool pmc_arch_is_compat(struct pt_regs *user)
{
	return !user_64bit_mode(user);
}

void pmc_arch_store_regs(const struct pt_regs *user, u64 *out)
{
	out[0] = user->ax;
	out[1] = user->dx;
	out[2] = user->cx;
	out[3] = user->bx;
	out[4] = user->si;
	out[5] = user->di;
	out[6] = user->bp;
	out[7] = user->sp;
	out[8] = user->r8;
	out[9] = user->r9;
	out[10] = user->r10;
	out[11] = user->r11;
	out[12] = user->r12;
	out[13] = user->r13;
	out[14] = user->r14;
	out[15] = user->r15;
	out[16] = user->ip;
}

/* After a WRFSBASE this is stale until the next switch. It is only a hint, so that will do. */
unsigned long pmc_arch_thread_pointer(void)
{
	return current->thread.fsbase;
}

unsigned long pmc_arch_saved_thread_pointer(const struct task_struct *sleeper)
{
	return sleeper->thread.fsbase;
}

u64 pmc_arch_pac_mask(void)
{
	return 0;
}

/* nmi_uaccess_okay() is not exported, but this copy asks it. */
bool pmc_arch_may_read_user(unsigned long address)
{
	u8 byte;

	return pmc_arch_read_user(&byte, address, sizeof(byte));
}

bool pmc_arch_read_user(void *to, unsigned long from, unsigned long bytes)
{
	return !copy_from_user_nmi(to, (const void __user *)from, bytes);
}

void pmc_arch_signal_emulator(const u8 *address)
{
	unsigned long base = (unsigned long)address - PMCTALLY_X86_64_DISPLACEMENT;

	asm volatile("cmpb %c1(%0), %%al" : : "a"(base), "i"(PMCTALLY_X86_64_DISPLACEMENT) : "cc");
}
