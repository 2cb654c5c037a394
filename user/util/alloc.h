/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_ALLOC_H
#define UTIL_ALLOC_H

/*
 * Allocation that never returns NULL. Release with free().
 * A size that comes from an input must be checked against a stated limit first.
 */

#include <stdarg.h>
#include <stdio.h>

#include "util/base.h"

#define never_null __attribute__((returns_nonnull, warn_unused_result))

void *alloc_zeroed(size_t count, size_t size) never_null;
void *alloc_resize(void *memory, size_t count, size_t size) never_null;
void *alloc_copy(const void *memory, size_t size) never_null;
char *alloc_string(const char *text) never_null;
char *alloc_printf(const char *format, ...) printf_like(1, 2) never_null;
char *alloc_vprintf(const char *format, va_list args) printf_like(1, 0) never_null;

/* alloc_resize(), for a block of which little may be used: only the small pages in use take memory. */
void *alloc_sparse(void *memory, size_t count, size_t size) never_null;

/* open_memstream(): what is written is in *@text after a flush, and is to be freed. */
FILE *alloc_stream(char **text, size_t *size) never_null;

#define alloc_one(type) ((type *)alloc_zeroed(1, sizeof(type)))

/*
 * For a command that fills tables and then exits: ask for huge pages under the first megabytes of
 * the heap. Faulting in small ones, and missing the TLB in them, is a fifth of a report's time.
 */
void alloc_prefer_huge_pages(void);

/* Called when memory runs out. It aborts, unless the program defines its own. */
void memory_exhausted(void) __attribute__((noreturn));

/* After a call has failed: if that was for want of memory, it must not pass for a fault of the input. */
void alloc_check_errno(void);

#endif
