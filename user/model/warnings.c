// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/warnings.h"

#include "util/alloc.h"
#include "util/scope.h"

#define MAX_WARNINGS 100

void warnings_add(warning_vec *warnings, const char *format, ...)
{
	auto_free char *text = NULL;
	va_list args;

	if (warnings->count > MAX_WARNINGS)
		return;
	va_start(args, format);
	text = alloc_vprintf(format, args);
	va_end(args);
	vec_for_each(known, warnings) {
		if (!strcmp(*known, text))
			return;
	}
	if (warnings->count == MAX_WARNINGS)
		vec_push(warnings, alloc_string("there are more warnings, which are not shown"));
	else
		vec_push(warnings, take_pointer(&text));
}

void warnings_fini(warning_vec *warnings)
{
	vec_for_each(text, warnings)
		free(*text);
	vec_fini(warnings);
}
