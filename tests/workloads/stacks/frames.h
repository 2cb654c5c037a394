/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STACKS_FRAMES_H
#define STACKS_FRAMES_H

/* A function that stays one frame, under its own name. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

/* After a call, this keeps it from becoming a jump. */
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

/* Makes the compiler keep an object in memory, without touching it. */
#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

#ifdef __x86_64__
#define TELL_STEPPER() __asm__ volatile("int3" ::: "memory")
#else
#define TELL_STEPPER() __asm__ volatile("brk #0" ::: "memory")
#endif

#endif
