/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_MODULE_HINT_TABLE_H
#define LIVE_MODULE_HINT_TABLE_H

/*
 * The module's table of hints. It has one address for a whole series of sessions, so the thread that
 * writes it need not know when each begins and ends. Between them it is private memory.
 */

#include "model/hints.h"
#include "util/error.h"

struct stack_hints *hint_table_new(void);
void hint_table_free(struct stack_hints *hints);

/* Put a session's own table, which is empty, at that address. It is at @offset in the device @fd. */
int hint_table_attach(struct stack_hints *hints, int fd, uint64_t offset, struct error *err);
void hint_table_detach(struct stack_hints *hints);

#endif
