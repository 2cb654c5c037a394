// SPDX-License-Identifier: GPL-2.0-or-later
#include "mixer.h"

static apart unsigned long helper(unsigned long value)
{
	return scramble_twice(value) ^ 0xaa;
}

unsigned long second_file(unsigned long rounds)
{
	unsigned long value = 0;

	while (rounds--)
		value += helper(scramble(value));
	return value;
}
