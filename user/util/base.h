/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_BASE_H
#define UTIL_BASE_H

/* Small macros and the standard types that every file uses. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN, MAX */

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define ORDER(a, b) (((a) > (b)) - ((a) < (b))) /* -1, 0 or 1, for sorting */
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
/* Keeps a rare path's registers and stack frame out of the hot function that calls it. */
#define out_of_line __attribute__((noinline))
#define in_line inline __attribute__((always_inline))
#define maybe_unused __attribute__((unused))
#define printf_like(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND 1000000000ULL

#endif
