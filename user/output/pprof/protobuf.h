/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_PPROF_PROTOBUF_H
#define OUTPUT_PPROF_PROTOBUF_H

/* The two kinds of protobuf field that pprof uses. Each function appends one to @out. */

#include "store/format.h"

#define PROTOBUF_VARINT 0
#define PROTOBUF_LENGTH_DELIMITED 2

/* 0 is every number's default, so it is left out. */
static inline void protobuf_number(byte_vec *out, uint32_t field, uint64_t number)
{
	if (!number)
		return;
	put_varint(out, field << 3 | PROTOBUF_VARINT);
	put_varint(out, number);
}

/* A string, a message, or a packed list of varints. */
static inline void protobuf_bytes(byte_vec *out, uint32_t field, const void *bytes, size_t size)
{
	put_varint(out, field << 3 | PROTOBUF_LENGTH_DELIMITED);
	put_varint(out, size);
	vec_append(out, bytes, size);
}

#endif
