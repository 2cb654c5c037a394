// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_set(struct error *err, int code, const char *format, ...)
{
	int saved_errno = errno;
	char message[sizeof(err->message)];
	va_list args;

	/* Through a copy, since an argument may be the old message. */
	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	memcpy(err->message, message, strlen(message) + 1);
	err->code = code;
	errno = saved_errno;
}

void error_prefix(struct error *err, const char *format, ...)
{
	char context[sizeof(err->message)];
	va_list args;

	va_start(args, format);
	vsnprintf(context, sizeof(context), format, args);
	va_end(args);
	error_set(err, err->code, "%s: %s", context, err->message);
}
