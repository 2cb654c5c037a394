/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_SYSCALLS_H
#define MODEL_SYSCALLS_H

/* The names of Linux's system calls, and what a thread waits for in each. */

#include "model/event.h"

/* The calls that only 32-bit Arm has are numbered from here. */
#define FIRST_ARM_PRIVATE 0xf0000

/* To be freed. One that this release does not know is named by its number. */
char *syscall_name(enum arch arch, bool is_32_bit, uint32_t number);

/* Whether some architecture has a call of that name. */
bool syscall_exists(const char *name);

/* What a thread that blocks in that call waits for. *@lock becomes a futex's address, or 0. */
enum wait_reason syscall_wait_reason(const char *name, const uint64_t arguments[2], uint64_t *lock);

#endif
