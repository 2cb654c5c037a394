/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STACKS_PROBE_H
#define STACKS_PROBE_H

/* Under "-e page-faults/period=1/", each call of probe() is exactly one sample, inside probe(). */

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "frames.h"

static FRAME __attribute__((unused)) void probe(void)
{
	static volatile char pages[32][4096] __attribute__((aligned(4096)));
	static int used __attribute__((section(".data")));

	pages[used++][0] = 1;
}

#define CHECK(call)                                                                                \
	do {                                                                                       \
		if (!(call))                                                                       \
			err(1, "%s", #call);                                                       \
	} while (0)

#endif
