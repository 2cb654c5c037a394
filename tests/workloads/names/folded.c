// SPDX-License-Identifier: GPL-2.0-or-later
/* Functions with the same code, and one function with two names. */
#ifdef WITH_INLINED
#define apart
#else
#define apart __attribute__((noinline))
#endif
#ifndef LINKAGE
#define LINKAGE
#endif

volatile unsigned long sink;

LINKAGE apart void drain(long count)
{
	while (count--)
		sink += count;
}

LINKAGE apart void fill(long count)
{
	while (count--)
		sink += count;
}

#ifdef WITH_INLINED
void refill(void)
{
	fill(sink);
}
#endif

apart void reset(void)
{
	sink = 7;
}

#ifdef WITH_ALIAS
void clear(void) __attribute__((alias("reset")));
#endif
void __reset(void) __attribute__((alias("reset")));

int main(int argc, char **argv)
{
	if (argc > 5)
		drain(argc);
	fill(argc > 1 ? 30000000 : 1);
	reset();
	return !argv;
}
