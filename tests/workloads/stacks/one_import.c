// SPDX-License-Identifier: GPL-2.0-or-later
/* For the stepper: its only import is the first of the PLT. */
#include <unistd.h>

#include "frames.h"

static volatile int sink = 1;

static FRAME void calls_import(void)
{
	sink = getpid();
}

int main(void)
{
	if (sink) /* Code ends at a trap, so leave a way round it. */
		TELL_STEPPER();
	calls_import();
	if (sink)
		TELL_STEPPER();
	return 0;
}
