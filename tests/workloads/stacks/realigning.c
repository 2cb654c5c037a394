// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Frames that gcc realigns, in shapes that could mislead an unwinder. Build it without CFI, and with
 * -mtune=skylake.
 */
#include <alloca.h>

#define FRAME __attribute__((noipa))
#define COLD __attribute__((cold))
#define ALIGNED(bytes) __attribute__((aligned(bytes)))

typedef void visitor(long *outer, int depth);

static visitor saves_a_scope, walk;
static visitor *volatile visitors[] = { saves_a_scope, walk };
static volatile long sink;
static volatile double real_sink;

static FRAME void spin(void *aligned, void *allocated)
{
	for (int i = 0; i < 20000; i++)
		sink += i + (aligned == allocated);
}

/* The r12 that it saves points just past an outer copy of its return address. */
static FRAME void saves_a_scope(long *outer, int depth)
{
	char buffer[64] ALIGNED(32);

	asm volatile("" : : "r"(outer) : "r12");
	spin(buffer, alloca(depth + 40));
	sink++;
}

static FRAME void walk(long *outer, int depth)
{
	register long *kept asm("r12") = outer;
	long scope[2] = { depth, depth };

	asm volatile("" : "+r"(kept));
	visitors[depth > 0](scope, depth - 1);
	asm volatile("" : : "r"(kept));
}

/* gcc schedules the arithmetic into the prologue. */
static FRAME void has_long_prologue(long a, long b, long c, long d, double x, double y)
{
	char buffer[64] ALIGNED(64);

	real_sink = (x * 1.5 + 2.5) / (y * 3.5 + 4.5);
	spin(buffer, alloca((a * 1000003 + b * 70001 + c) / 1000 % 64 + d));
	sink++;
}

static FRAME COLD void rare(void)
{
	spin(0, 0);
	sink++;
}

static FRAME COLD void realigned_neighbour(int size)
{
	char buffer[64] ALIGNED(64);

	spin(buffer, alloca(size));
	sink++;
}

/* Not realigned, but its .cold part has no prologue, and comes after the neighbour's. */
static FRAME void has_cold_part(int size)
{
	*(volatile char *)alloca(size) = 0;
	if (sink != -1) {
		rare();
		sink += 3;
		rare();
	}
	sink++;
}

/* Tuned for Atom, gcc sets its frame pointer with lea. Keep an ordinary frame before it. */
static FRAME __attribute__((target("tune=atom"))) void has_lea(long a, long b, long c, long d)
{
	char buffer[64] ALIGNED(64);

	spin(buffer, alloca((a * 433625 + c) % 64 + d));
	sink++;
}

static FRAME void inner(void)
{
	walk(0, 3);
	has_long_prologue(32, 1, 2, 3, 1, 2);
	realigned_neighbour(32);
	has_cold_part(32);
	has_lea(1, 2, 3, 200);
	sink++;
}

static FRAME void shift_stack(int bytes)
{
	*(volatile char *)alloca(bytes) = 0;
	inner();
	sink++;
}

int main(void)
{
	for (int i = 0; i < 6000; i++)
		shift_stack(16 + i * 112 % 8192);
	return 0;
}
