// SPDX-License-Identifier: GPL-2.0-or-later
/* Probes once through each function of bare.S. */
#include "probe.h"

typedef void bare_function(void (*callback)(void));
bare_function bare_frameless, bare_clobbers_rbp, bare_opaque;

static FRAME void caller(bare_function *bare)
{
	bare(probe);
	NO_TAIL_CALL();
}

int main(void)
{
	caller(bare_frameless);
	caller(bare_clobbers_rbp);
	caller(bare_opaque);
	return 0;
}
