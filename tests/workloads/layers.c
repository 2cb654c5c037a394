// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: layers ROUNDS. Each round spins 700, 200 and 100 thousand times in three functions, all
 * through an inlined call. -DEXTRA=N adds N thousand to the last: 10 adds 1% to the whole.
 */
#include <stdlib.h>

#ifndef EXTRA
#define EXTRA 0
#endif

#define UNIT 1000L
#define kept_apart __attribute__((noinline))

static inline __attribute__((always_inline)) void spin(long times)
{
	for (long i = 0; i < times * UNIT; i++)
		__asm__ volatile("");
}

static kept_apart void heavy(void)
{
	spin(700);
}

static kept_apart void middle(void)
{
	spin(200);
}

static kept_apart void light(void)
{
	spin(100 + EXTRA);
}

int main(int argc, char **argv)
{
	for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1; rounds > 0; rounds--) {
		heavy();
		middle();
		light();
	}
	return 0;
}
