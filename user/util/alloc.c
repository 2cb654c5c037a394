// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/alloc.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

__attribute__((weak)) void memory_exhausted(void)
{
	abort();
}

void alloc_check_errno(void)
{
	if (errno == ENOMEM)
		memory_exhausted();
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
