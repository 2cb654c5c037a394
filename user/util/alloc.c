// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/alloc.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define HUGE_HEAP_BYTES (31 << 20) /* glibc maps any block from 32 MB on by itself */
#define OWN_MAPPING_BYTES (1 << 20)

__attribute__((weak)) void memory_exhausted(void)
{
	abort();
}

void alloc_check_errno(void)
{
	if (errno == ENOMEM)
		memory_exhausted();
}

static bool is_limited(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) < 0 || limit.rlim_cur != RLIM_INFINITY;
}

void alloc_prefer_huge_pages(void)
{
	size_t page_size = getpagesize();
	char *block;

	if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA))
		return;
	/* Grow the heap by one block, which then stays in it for malloc() to hand out first. */
	mallopt(M_MMAP_THRESHOLD, HUGE_HEAP_BYTES + (int)page_size);
	mallopt(M_TRIM_THRESHOLD, 2 * HUGE_HEAP_BYTES);
	block = malloc(HUGE_HEAP_BYTES);
	if (block)
		madvise(block - (uintptr_t)block % page_size, HUGE_HEAP_BYTES, MADV_HUGEPAGE);
	free(block);
	mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
}

static void *checked(void *memory)
{
	if (!memory)
		memory_exhausted();
	return memory;
}

void *alloc_zeroed(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *alloc_resize(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, MAX(count, 1), MAX(size, 1)));
}

void *alloc_sparse(void *memory, size_t count, size_t size)
{
	char *block = alloc_resize(memory, count, size);
	size_t offset = (uintptr_t)block % getpagesize();

	madvise(block - offset, offset + count * size, MADV_NOHUGEPAGE);
	return block;
}

void *alloc_copy(const void *memory, size_t size)
{
	void *copy = checked(malloc(MAX(size, 1)));

	return size ? memcpy(copy, memory, size) : copy;
}

char *alloc_string(const char *text)
{
	return checked(strdup(text));
}

char *alloc_vprintf(const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		memory_exhausted();
	return text;
}

char *alloc_printf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = alloc_vprintf(format, args);
	va_end(args);
	return text;
}

FILE *alloc_stream(char **text, size_t *size)
{
	FILE *stream = open_memstream(text, size);

	if (!stream)
		memory_exhausted();
	return stream;
}
