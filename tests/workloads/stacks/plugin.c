// SPDX-License-Identifier: GPL-2.0-or-later
/* A library. Its builds differ in NAME and FRAME_SIZE only, so each has other rules at one offset. */
#include "frames.h"

#ifndef NAME
#define NAME first
#define FRAME_SIZE 200
#endif

void plugin_run(void (*callback)(void));

static FRAME void NAME(void (*callback)(void))
{
	char block[FRAME_SIZE];

	ESCAPE(block);
	callback();
	NO_TAIL_CALL();
}

void plugin_run(void (*callback)(void))
{
	NAME(callback);
	NO_TAIL_CALL();
}
