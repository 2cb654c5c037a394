// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: tail_call ROUNDS. lookup() does next to nothing but call probe(). gcc makes that a tail
 * call at -O2, and inlines it at -O3.
 */
#include <stdlib.h>

#define kept_apart __attribute__((noinline))

unsigned long table[64];

unsigned long probe(unsigned long key);
unsigned long lookup(unsigned long key);
unsigned long other(unsigned long key);

unsigned long probe(unsigned long key)
{
	for (unsigned long i = table[0]; i < 200; i++) {
		key = key * 6364136223846793005UL + table[key >> 58];
		key ^= (key >> 29) + table[i & 63];
		key += (key << 7) ^ table[(key >> 9) & 63];
	}
	return key;
}

kept_apart unsigned long lookup(unsigned long key)
{
	return probe(key ^ (key >> 3));
}

kept_apart unsigned long other(unsigned long key)
{
	for (unsigned long i = table[0]; i < 400; i++)
		key = key * 31 + (key >> 7);
	return key;
}

int main(int argc, char **argv)
{
	unsigned long key = 1;

	for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1; rounds > 0; rounds--)
		key = other(lookup(key) + 1) + 1;
	return key == 42;
}
