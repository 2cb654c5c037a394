/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_EVENT_FIELDS_H
#define STORE_EVENT_FIELDS_H

/* Encodes the own fields of the rarer events, which depend on no event before them. */

#include "store/table_writer.h"

/*
 * Write them at @out, which has room, and return their end. For an extension, its @tag and their
 * length come first.
 */
uint8_t *event_fields_encode(uint8_t *out, struct table_writer *tables, size_t slot_count,
			     uint8_t tag, const struct event *event);

#endif
