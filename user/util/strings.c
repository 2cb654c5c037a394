// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/strings.h"

#include <xxhash.h>

uint32_t strings_intern_bytes(struct strings *strings, const char *text, size_t length)
{
	uint64_t key;
	uint32_t id;

	length = length ? strnlen(text, length) : 0;
	if (!length)
		return 0;
	/* Texts whose hashes collide take the following keys. */
	for (key = XXH3_64bits(text, length); (id = map_get(&strings->by_hash, key)); key++) {
		const char *known = strings_text(strings, id);

		if (!strncmp(known, text, length) && !known[length])
			return id;
	}
	vec_push(&strings->texts, arena_text(&strings->arena, text, length));
	map_set(&strings->by_hash, key, strings->texts.count);
	return strings->texts.count;
}

uint32_t strings_intern(struct strings *strings, const char *text)
{
	return text ? strings_intern_bytes(strings, text, strlen(text)) : 0;
}

void strings_fini(struct strings *strings)
{
	arena_fini(&strings->arena);
	vec_fini(&strings->texts);
	map_fini(&strings->by_hash);
}
