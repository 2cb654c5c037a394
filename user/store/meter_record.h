/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_METER_RECORD_H
#define STORE_METER_RECORD_H

/* The record that lists a run's meters. A chunk's METER events refer to its own by position. */

#include "store/format.h"

/* Adds nothing if there are none. */
void meters_record_put(const meter_vec *meters, byte_vec *out);

/* Add them to @meters, and set @indices to their places there. Leaves @in overrun if malformed. */
void meters_record_get(struct bytes *in, meter_vec *meters, id_vec *indices);

/* Add to @meters those that the records at the start of @chunk list. */
void meters_record_seek(struct bytes chunk, meter_vec *meters);

/* Fails unless runs with the meters @now may join those with @earlier in the recording @path. */
int meters_check_append(const char *path, const meter_vec *earlier, const meter_vec *now,
			struct error *err);

#endif
