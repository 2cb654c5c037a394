// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A frame that is not realigned, but has the same words: leaf() keeps a pointer to just past an outer
 * copy of its own return address. Build it without CFI.
 */
#include <alloca.h>

#define FRAME __attribute__((noipa))

struct scope {
	struct scope *outer;
	long depth;
};

typedef void visitor(struct scope *scope, struct scope *outer, int depth);

static visitor leaf, walk;
static visitor *volatile visitors[] = { leaf, walk };
static volatile long sink;

static FRAME void spin(void)
{
	for (int i = 0; i < 20000; i++)
		sink += i;
}

static FRAME __attribute__((optimize("O0", "no-omit-frame-pointer"))) void
leaf(struct scope *scope, struct scope *outer, int depth)
{
	spin();
	sink += depth + (scope == outer);
}

static FRAME void walk(struct scope *outer, struct scope *outermost, int depth)
{
	struct scope scope = { outer, depth };

	(void)outermost;
	visitors[depth > 0](&scope, outer, depth - 1);
	sink++;
}

static FRAME void shift_stack(int bytes)
{
	*(volatile char *)alloca(bytes) = 0;
	walk(0, 0, 3);
	sink++;
}

int main(void)
{
	for (int i = 0; i < 20000; i++)
		shift_stack(16 + i * 112 % 8192);
	return 0;
}
