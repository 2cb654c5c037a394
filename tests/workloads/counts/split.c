// SPDX-License-Identifier: GPL-2.0-or-later
/* split ROUNDS FIRST [SECOND [THIRD]]: each round runs that many instructions in each function. */
#include "burn.h"

BURNER(first)
BURNER(second)
BURNER(third)

int main(int argc, char **argv)
{
	unsigned long lengths[3] = { 0 };

	for (int i = 2; i < argc && i < 5; i++)
		lengths[i - 2] = number(argv[i]);
	for (unsigned long rounds = number(argv[1]); rounds; rounds--) {
		first(lengths[0]);
		if (lengths[1])
			second(lengths[1]);
		if (lengths[2])
			third(lengths[2]);
	}
	return 0;
}
