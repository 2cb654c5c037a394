// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <linux/stacktrace.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <asm/pointer_auth.h>

#include "arch.h"
#include "pmcsample_tally.h"
#include "pmu.h"

/* No exported unwinder starts from registers, so walk from here and drop the handler's frames. */
void pmc_arch_kernel_callchain(struct pt_regs *regs, struct pmc_callchain *chain)
{
	chain->end = stack_trace_save(chain->slots, PMC_CALLCHAIN_SLOTS, 0);
	for (chain->first = 0; chain->first < chain->end; chain->first++)
		if (chain->slots[chain->first] == regs->pc)
			return;

	chain->first = 0;
	chain->end = 1;
	chain->slots[0] = regs->pc;
}

/* The entry code masks even pseudo-NMIs. */
bool pmc_arch_has_saved_user_regs(const struct pt_regs *regs)
{
	return true;
}

bool pmc_arch_overflows_are_nmis(void)
{
	return system_uses_irq_prio_masking();
}

/*
 * Only PMUv3's driver gives these names; Apple's cores have other registers. Its flags mark a 64-bit
 * event, which may span two counters. Without an interrupt, only the driver's reads catch a wrap.
 */
bool pmc_arch_can_peek(const struct perf_event *event)
{
	const struct pmu *pmu = event->pmu;

	return PMC_KNOWS_PMUV3_INDEXES && pmu->name &&
	       (strstarts(pmu->name, "armv8_") || strstarts(pmu->name, "armv9_")) &&
	       !(pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT) && !event->hw.flags;
}

bool pmc_arch_is_compat(struct pt_regs *user)
{
	return compat_user_mode(user);
}

void pmc_arch_store_regs(const struct pt_regs *user, u64 *out)
{
	BUILD_BUG_ON(offsetof(struct user_pt_regs, pc) != (PMC_NR_REGS - 1) * sizeof(u64));
	memcpy(out, &user->user_regs, PMC_NR_REGS * sizeof(u64));
}

unsigned long pmc_arch_thread_pointer(void)
{
	return read_sysreg(tpidr_el0);
}

unsigned long pmc_arch_saved_thread_pointer(const struct task_struct *sleeper)
{
	return sleeper->thread.uw.tp_value;
}

u64 pmc_arch_pac_mask(void)
{
	return system_supports_address_auth() ? ptrauth_user_pac_mask() : 0;
}

bool pmc_arch_may_read_user(unsigned long address)
{
	return true;
}

/*
 * Not copy_from_user_nofault(): in early 6.1 kernels its hardened-usercopy check takes a lock when
 * the destination is vmalloc memory, as relay's buffers are.
 */
bool pmc_arch_read_user(void *to, unsigned long from, unsigned long bytes)
{
	const void __user *source = (const void __user *)from;
	unsigned long left;

	pagefault_disable();
	left = raw_copy_from_user(to, source, bytes);
	pagefault_enable();
	return !left;
}

void pmc_arch_signal_emulator(const u8 *address)
{
	register unsigned long base asm("x9") =
		(unsigned long)address - PMCTALLY_ARM64_DISPLACEMENT;

	asm volatile("ldrb wzr, [%0, %1]" : : "r"(base), "i"(PMCTALLY_ARM64_DISPLACEMENT));
}
