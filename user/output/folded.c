// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/flame_view.h"

#include <ctype.h>

#include "output/text.h"

/* Lines are long, so stdio's buffer would take only a few for each system call. */
#define WRITE_SIZE 65536

/* The format has no quoting: ';' ends a frame, and a last word that is a number is a count. */
static char *folded_name(const char *name)
{
	char *text = text_escaped(name), *space = strrchr(text, ' ');

	for (char *at = text; (at = strchr(at, ';'));)
		*at = ':';
	if (space && isdigit((unsigned char)space[1]) &&
	    !space[1 + strspn(space + 1, "0123456789.")])
		*space = '_';
	return text;
}

static void add_line(byte_vec *text, const byte_vec *stack, uint64_t count)
{
	char tail[24], *end = tail + sizeof(tail), *at = end;

	for (*--at = '\n'; count; count /= 10)
		*--at = (char)('0' + count % 10);
	*--at = ' ';
	vec_append(text, stack->items, stack->count);
	vec_append(text, at, (size_t)(end - at));
}

void folded_write(FILE *out, const struct flame_view *view, uint32_t top)
{
	const struct flame *flame = &view->flame;
	auto_vec byte_vec line = { 0 }, text = { 0 };
	auto_vec u64_vec length_at_depth = { 0 };
	auto_vec vec_of(char *) names = { 0 }; /* by frame */

	for (uint32_t node = top; (node = flame_next(flame, top, node, true));) {
		char **name = vec_slot(&names, flame->nodes.items[node].frame);
		uint32_t depth = flame->nodes.items[node].depth;
		uint64_t count = flame_self_value(flame, node, 0);

		if (!*name)
			*name = folded_name(flame_name(flame, node));
		line.count = *vec_slot(&length_at_depth, depth - 1);
		if (line.count)
			vec_push(&line, ';');
		vec_append(&line, *name, strlen(*name));
		*vec_slot(&length_at_depth, depth) = line.count;
		if (count)
			add_line(&text, &line, count);
		if (text.count >= WRITE_SIZE) {
			fwrite(text.items, 1, text.count, out);
			text.count = 0;
		}
	}
	if (text.count)
		fwrite(text.items, 1, text.count, out);
	vec_for_each(name, &names)
		free(*name);
}
