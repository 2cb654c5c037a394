/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_ERROR_H
#define UTIL_ERROR_H

#include <errno.h>

#include "util/base.h"

/* What failed, on what, and the remedy. Library code fills it in; only cmd/ prints it. */
struct error {
	int code;
	char message[2048];
};

/* Both keep errno, so @format may use %m. */
void error_set(struct error *err, int code, const char *format, ...) printf_like(3, 4);
void error_prefix(struct error *err, const char *format, ...) printf_like(2, 3);

/* The failure as a return value: always negative. */
static inline int error_result(const struct error *err)
{
	return err->code > 0 ? -err->code : -EIO;
}

/* Record a failure with the errno value @code, and yield its negative. */
#define fail(err, code, ...) (error_set(err, code, __VA_ARGS__), error_result(err))

/* Put "CONTEXT: " before the failure already in @err, and yield its negative code. */
#define fail_within(err, ...) (error_prefix(err, __VA_ARGS__), error_result(err))

#endif
