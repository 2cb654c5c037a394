/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_PARSE_H
#define UTIL_PARSE_H

/* Parsers for what users type. Each takes the whole of @text or returns false. */

#include "util/vec.h"

/* Decimal, or hexadecimal after 0x. */
bool parse_u64(const char *text, uint64_t *out);

/* Hexadecimal, with or without 0x. */
bool parse_hex(const char *text, uint64_t *out);

/* A number of bytes, with an optional K, M or G (powers of 1024) and B. */
bool parse_size(const char *text, uint64_t *out);

/* A finite number. */
bool parse_real(const char *text, double *out);

/* Seconds, not negative, with an optional unit: s, ms, us or ns. */
bool parse_seconds(const char *text, uint64_t *out_ns);

/* A list such as 0,2-5 of numbers below @limit, added to @out in order. */
bool parse_number_list(const char *text, uint32_t limit, id_vec *out);

/* Single-character edits, ignoring case, that turn @a into @b. For "did you mean". */
size_t edit_distance(const char *a, const char *b);

/* The one of @names nearest to @text, or NULL when none is close. */
const char *nearest_name(const char *text, const char *const *names, size_t count);

#endif
