/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_ARENA_H
#define UTIL_ARENA_H

/* Holds many short texts that are freed together. They never move. A zeroed one is empty. */

#include "util/vec.h"

struct arena {
	vec_of(char *) blocks;
	char *next;
	size_t left;
};

/* A copy of the @length bytes at @text, with a NUL after them. */
char *arena_text(struct arena *arena, const char *text, size_t length);
void arena_fini(struct arena *arena);

#endif
