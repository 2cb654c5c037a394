/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_STRINGS_H
#define UTIL_STRINGS_H

#include "util/arena.h"
#include "util/map.h"

/* Interned strings: equal text has one id. Id 0 is "". A zeroed table is empty. */
struct strings {
	vec_of(char *) texts;
	struct map by_hash;
	struct arena arena;
};

/* The text ends at @length bytes or at a NUL, whichever comes first. */
uint32_t strings_intern_bytes(struct strings *strings, const char *text, size_t length);
uint32_t strings_intern(struct strings *strings, const char *text);
void strings_fini(struct strings *strings);

/* The text stays where it is until strings_fini(). */
static inline const char *strings_text(const struct strings *strings, uint32_t id)
{
	return id ? strings->texts.items[id - 1] : "";
}

#endif
