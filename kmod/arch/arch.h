/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between architectures. All of it is safe in an NMI, and is about `current`. */
#ifndef PMC_ARCH_ARCH_H
#define PMC_ARCH_ARCH_H

#include <linux/ptrace.h>
#include <linux/types.h>

#include "pmcsample.h"

#if defined(CONFIG_X86_64)
#define PMC_ARCH PMCSAMPLE_ARCH_X86_64
#define PMC_NR_REGS PMCSAMPLE_X86_64_REGS
#define PMC_FP_REG 6
#define PMC_LINK_REG (PMC_NR_REGS - 1) /* there is none, so the PC stands in */
#define PMC_SIGCONTEXT_FP bp
#define PMC_GO_REG 14 /* where Go code keeps its goroutine */
#define PMC_TLS_STEP (-8) /* thread-local storage lies below the thread pointer */
#define PMC_RED_ZONE_BYTES 128
#define PMC_MIN_PMU_PERIOD 2 /* Intel takes branches with a period of 1 to mean branch tracing */
#else
#define PMC_ARCH PMCSAMPLE_ARCH_ARM64
#define PMC_NR_REGS PMCSAMPLE_ARM64_REGS
#define PMC_FP_REG 29
#define PMC_LINK_REG 30
#define PMC_SIGCONTEXT_FP regs[29]
#define PMC_GO_REG 28
#define PMC_TLS_STEP 8
#define PMC_RED_ZONE_BYTES 0
#define PMC_MIN_PMU_PERIOD 1
#endif

/* Room for the most frames that a sample holds, after the handler's own, which are dropped. */
#define PMC_CALLCHAIN_SLOTS (PMCSAMPLE_MAX_KERNEL_FRAMES + 32)

/* Kernel addresses, innermost first. The chain is slots[first] up to, but without, slots[end]. */
struct pmc_callchain {
	unsigned long slots[PMC_CALLCHAIN_SLOTS];
	unsigned int first;
	unsigned int end;
};

/* The call chain of the kernel code that @regs interrupted. It always has the PC, first. */
void pmc_arch_kernel_callchain(struct pt_regs *regs, struct pmc_callchain *chain);

/* Whether the kernel code that @regs interrupted has the user's registers in task_pt_regs(). */
bool pmc_arch_has_saved_user_regs(const struct pt_regs *regs);

/* Whether a PMU's overflow can interrupt code that has IRQs off. */
bool pmc_arch_overflows_are_nmis(void);

bool pmc_arch_is_compat(struct pt_regs *user);
void pmc_arch_store_regs(const struct pt_regs *user, u64 *out);
unsigned long pmc_arch_thread_pointer(void);
unsigned long pmc_arch_saved_thread_pointer(const struct task_struct *sleeper);
u64 pmc_arch_pac_mask(void);

/* Load from @address with the instruction that the emulator's plugin watches for. */
void pmc_arch_signal_emulator(const u8 *address);

/* False if an NMI finds other page tables loaded. It may read @address, which must be in RAM. */
bool pmc_arch_may_read_user(unsigned long address);

/* @from must be a user address. It faults no page in, and on failure may write part of @to. */
bool pmc_arch_read_user(void *to, unsigned long from, unsigned long bytes);

#endif
