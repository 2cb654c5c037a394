/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_BYTES_H
#define UTIL_BYTES_H

/*
 * The one bounds-checked reader of binary data. A read past the end yields zeros and sets
 * ->overrun, which stays set: read a whole record, then test it once.
 */

#include <endian.h>
#include <string.h>

#include "util/base.h"

struct bytes {
	const uint8_t *at;
	const uint8_t *end;
	bool big_endian;
	bool overrun;
};

/* A little-endian reader over @data, which must outlive it. */
static inline struct bytes bytes_over(const void *data, size_t size)
{
	return (struct bytes){ .at = data, .end = size ? (const uint8_t *)data + size : data };
}

static inline size_t bytes_left(const struct bytes *bytes)
{
	return bytes->end - bytes->at;
}

/* Step over @size bytes and return their start, or NULL when there are too few. */
static inline const void *bytes_take(struct bytes *bytes, uint64_t size)
{
	const uint8_t *start = bytes->at;

	if (unlikely(size > bytes_left(bytes))) {
		bytes->at = bytes->end;
		bytes->overrun = true;
		return NULL;
	}
	if (size)
		bytes->at += size;
	return start;
}

/* Split off the next @size bytes as a reader of their own; empty and overrun if too few. */
static inline struct bytes bytes_split(struct bytes *bytes, uint64_t size)
{
	const void *start = bytes_take(bytes, size);
	struct bytes part = bytes_over(start, start ? size : 0);

	part.big_endian = bytes->big_endian;
	part.overrun = bytes->overrun;
	return part;
}

static inline void bytes_copy(struct bytes *bytes, size_t size, void *out)
{
	const void *start = bytes_take(bytes, size);

	if (likely(start))
		memcpy(out, start, size);
	else
		memset(out, 0, size);
}

static inline uint8_t bytes_u8(struct bytes *bytes)
{
	uint8_t value;

	bytes_copy(bytes, sizeof(value), &value);
	return value;
}

static inline uint16_t bytes_u16(struct bytes *bytes)
{
	uint16_t value;

	bytes_copy(bytes, sizeof(value), &value);
	return bytes->big_endian ? be16toh(value) : le16toh(value);
}

static inline uint32_t bytes_u32(struct bytes *bytes)
{
	uint32_t value;

	bytes_copy(bytes, sizeof(value), &value);
	return bytes->big_endian ? be32toh(value) : le32toh(value);
}

static inline uint64_t bytes_u64(struct bytes *bytes)
{
	uint64_t value;

	bytes_copy(bytes, sizeof(value), &value);
	return bytes->big_endian ? be64toh(value) : le64toh(value);
}

/* An unsigned LEB128 number of at most 10 bytes. */
static inline uint64_t bytes_varint(struct bytes *bytes)
{
	const uint8_t *at = bytes->at;
	uint64_t value = 0;

	if (likely(at < bytes->end && *at < 0x80))
		return *bytes->at++;
	for (unsigned int shift = 0; likely(at < bytes->end && shift < 64); shift += 7) {
		uint8_t byte = *at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80) {
			bytes->at = at;
			return value;
		}
	}
	bytes->at = bytes->end;
	bytes->overrun = true;
	return 0;
}

/* A signed one. */
static inline int64_t bytes_signed_varint(struct bytes *bytes)
{
	size_t before = bytes_left(bytes);
	uint64_t value = bytes_varint(bytes);
	size_t bits = 7 * (before - bytes_left(bytes));

	if (bits && bits < 64 && value >> (bits - 1))
		value |= UINT64_MAX << bits;
	return (int64_t)value;
}

/* A NUL-terminated string in place; "" and an overrun when it has no terminator. */
static inline const char *bytes_string(struct bytes *bytes)
{
	size_t left = bytes_left(bytes);
	const char *text =
		bytes_take(bytes, (left ? strnlen((const char *)bytes->at, left) : 0) + 1);

	return text ? text : "";
}

#endif
