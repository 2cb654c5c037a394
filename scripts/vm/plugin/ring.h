/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TALLY_RING_H
#define TALLY_RING_H

/* The memory that the collector drains. The guest stands still while these functions run. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "pmcsample_tally.h"

bool ring_open(const char *path);

/* Empty it for a new session. */
void ring_clear(void);

/* Set @record's size, and write it. Once a record has not fitted, no later one is written. */
void ring_write(struct pmcsample_header *record, size_t size);

/* Let the collector see the records, as having come before the module's of @time_ns. */
void ring_commit(uint64_t time_ns);

#endif
