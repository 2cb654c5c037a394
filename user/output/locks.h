/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_LOCKS_H
#define OUTPUT_LOCKS_H

/* What "report --by lock" prints: the locks, and then the stacks of the first of them. */

#include "analyse/views/locks.h"
#include "output/table.h"

/* @top is 0 for all locks, with all their stacks. */
void locks_write(const struct locks *locks, uint64_t top, const warning_vec *cautions,
		 enum table_format format, const struct terminal *terminal);

#endif
