/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_ARCH_H
#define UNWIND_ARCH_H

/* All that the unwinder knows about an architecture. Registers go by DWARF number. */

#include "elf/dwarf/cfi.h"
#include "model/event.h"
#include "unwind/instruction.h"

/* Where the kernel saves the interrupted registers, from the stack pointer at the trampoline. */
struct signal_layout {
	uint16_t registers[CFI_MAX_REGISTERS];
	uint16_t pc;
};

struct unwind_arch {
	unsigned int machine; /* EM_ */
	uint8_t register_count;
	uint8_t sp;
	uint8_t fp;
	uint8_t return_register;
	bool has_link_register; /* else a call pushes its return address */
	uint64_t callee_saved; /* a mask */
	uint64_t default_pac_mask; /* for inputs that give none */
	struct signal_layout signal;

	/* The signal trampoline: it loads a number, and makes the system call. */
	const char *sigreturn_code;
	uint8_t sigreturn_size;
	uint8_t system_call_size;

	bool (*decode)(const struct segment *text, uint64_t address, struct instruction *insn);

	/* Whether a call ends at @address. @target is its callee, or 0 if that is computed. */
	bool (*follows_call)(const struct segment *text, uint64_t address, uint64_t *target);

	/* Whether the function at @start is one that a finished coroutine or goroutine returns to. */
	bool (*ends_coroutine)(const struct segment *text, uint64_t start);

	/*
	 * Whether the nearest prologue before @address realigns the stack, and then pushes a copy of its
	 * return address. NULL where no compiler does that.
	 */
	bool (*follows_realignment)(const struct segment *text, uint64_t address);

	/* Just after clone(), parent and child run the same code. The registers tell them apart. */
	bool (*may_follow_clone)(const struct segment *text, uint64_t address);
	bool (*is_new_thread)(const uint64_t *registers);

	/* Whether @address is in the part of musl's clone(), which has no CFI, that only the child runs. */
	bool (*is_thread_entry)(const struct segment *text, uint64_t address);
};

extern const struct unwind_arch unwind_x86_64;
extern const struct unwind_arch unwind_arm64;

static inline const struct unwind_arch *unwind_arch_of(enum arch arch)
{
	return arch == ARCH_ARM64 ? &unwind_arm64 : &unwind_x86_64;
}

/* What a call moves the stack pointer by. */
static inline int arch_call_size(const struct unwind_arch *arch)
{
	return arch->has_link_register ? 0 : 8;
}

#endif
