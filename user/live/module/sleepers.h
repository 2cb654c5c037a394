/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MODULE_SLEEPERS_H
#define LIVE_MODULE_SLEEPERS_H

/* Threads that blocked before counting began. The module gives their registers, and we copy their stacks. */

#include "live/backend.h"

/*
 * If @tid is such a thread, add a packet with its SLEEPER record. That ends in a sample, and is followed
 * by STACK records for up to @stack_bytes.
 */
void sleeper_describe(const struct session *session, uint32_t tid, uint32_t stack_bytes,
		      struct packets *out);

#endif
