/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_DEMANGLED_H
#define ELF_SYMBOLS_DEMANGLED_H

/* What the demanglers of each language write to. */

#include "util/vec.h"

/* Back-references let a short name stand for gigabytes, so the text has a limit. */
struct demangled {
	byte_vec text;
	size_t limit;
};

/* False, and nothing is added, if it would pass the limit. */
static inline bool demangled_add(struct demangled *out, const char *text, size_t length)
{
	if (length > out->limit - out->text.count)
		return false;
	vec_append(&out->text, text, length);
	return true;
}

#endif
