/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_JIT_IDIOMS_H
#define UNWIND_JIT_IDIOMS_H

/* Instructions that JIT compilers use and others hardly do. HotSpot is the JVM's. */

#include "unwind/explorer.h"

enum jit_exit {
	JIT_EXIT_NONE, /* any other instruction, such as the jump of a switch */
	JIT_EXIT_RETURN, /* x86-64's return that also pops arguments */
	JIT_EXIT_JUMP, /* through a pointer, probably to another function */
	JIT_EXIT_DISPATCH, /* HotSpot's interpreter goes to a bytecode or a callee, from its frame */
};

enum jit_exit jit_exit_at(const struct code_site *site, uint64_t address);

/* HotSpot's interpreter makes no calls to Java: it passes @site as the return address, and jumps. */
bool is_hotspot_return_entry(const struct code_site *site);

/* HotSpot puts @site in place of a return address whose code it has thrown away. */
bool is_hotspot_deopt_handler(const struct code_site *site);

/* On x86-64 its interpreter calls the VM from a subroutine just ahead, which returns to @site. */
bool is_hotspot_local_return(const struct code_site *site);

/* Whether x86-64 code moves the word at the stack pointer, such as its return address, to a register. */
bool takes_top_of_stack(const struct code_site *site, uint64_t address);

/* x86-64's instruction that takes a frame down by its frame pointer. */
bool is_leave(const struct code_site *site, uint64_t address);

/* The DWARF number of the register that x86-64 code puts on top of the stack, or jumps to; or -1. */
int register_passed_at(const struct code_site *site, uint64_t address);

/*
 * On x86-64, a function of V8's baseline compiler begins by calling a builtin to make its frame. The
 * first gives the start of the function if @site is there, up to the call's return address; or else 0.
 * The second tells whether the return at @address may be that builtin's.
 */
uint64_t v8_baseline_start(const struct code_site *site);
bool may_end_v8_frame_maker(const struct code_site *site, uint64_t address);

#endif
