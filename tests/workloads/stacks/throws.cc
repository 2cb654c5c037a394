// SPDX-License-Identifier: GPL-2.0-or-later
// An exception that passes two frames, for the stepper to go through.
#include "frames.h"

static volatile int sink;

struct cleanup {
	~cleanup()
	{
		sink = 0;
	}
};

extern "C" {

FRAME void thrower(void)
{
	throw 1;
}

FRAME void passer(void)
{
#ifdef CLEANS_UP
	cleanup on_the_way;
#endif
	char block[200] = "";

	ESCAPE(block);
	thrower();
	NO_TAIL_CALL();
}

FRAME void catcher(void)
{
	try {
		passer();
	} catch (int value) {
		sink = value;
	}
}
}

int main()
{
	catcher(); // The first one sorts the CFI, at length.
	TELL_STEPPER();
	catcher();
	TELL_STEPPER();
	return 0;
}
