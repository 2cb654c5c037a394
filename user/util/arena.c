// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/arena.h"

#include "util/alloc.h"

#define FIRST_BLOCK_SIZE ((size_t)256)
#define MAX_DOUBLINGS 8

char *arena_text(struct arena *arena, const char *text, size_t length)
{
	char *copy;

	if (unlikely(length >= arena->left)) {
		arena->left = MAX(length + 1,
				  FIRST_BLOCK_SIZE << MIN(arena->blocks.count, MAX_DOUBLINGS));
		arena->next = alloc_resize(NULL, arena->left, 1);
		vec_push(&arena->blocks, arena->next);
	}
	copy = memcpy(arena->next, text, length);
	copy[length] = '\0';
	arena->next += length + 1;
	arena->left -= length + 1;
	return copy;
}

void arena_fini(struct arena *arena)
{
	vec_for_each(block, &arena->blocks)
		free(*block);
	vec_fini(&arena->blocks);
	*arena = (struct arena){ 0 };
}
