/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_CONTEXTS_H
#define MODEL_CONTEXTS_H

/* A context is what a CPU is in. Events give it by name: one of the first two, or a kind and a name. */

#include <string.h>

#include "util/base.h"

#define CONTEXT_USER "user"
#define CONTEXT_KERNEL "kernel"
#define CONTEXT_SYSCALL "syscall:"
#define CONTEXT_IRQ "irq:"
#define CONTEXT_SOFTIRQ "softirq:"

static inline bool context_is_interrupt(const char *context)
{
	return !strncmp(context, CONTEXT_IRQ, strlen(CONTEXT_IRQ)) ||
	       !strncmp(context, CONTEXT_SOFTIRQ, strlen(CONTEXT_SOFTIRQ));
}

#endif
