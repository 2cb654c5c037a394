/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STACKS_FAULTS_H
#define STACKS_FAULTS_H

/* In place of probe(), for a backend that cannot keep up with a sample at every fault. */

#include <sys/mman.h>

#include "probe.h"

#define FAULT_COUNT 400
#define FAULT_STRIDE 65536L

static char *fresh_pages(void)
{
	char *pages = mmap(NULL, FAULT_COUNT * FAULT_STRIDE, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	CHECK(pages != MAP_FAILED);
	return pages;
}

static inline __attribute__((always_inline)) void touch(volatile char *pages)
{
	for (long i = 0; i < FAULT_COUNT; i++)
		pages[i * FAULT_STRIDE] = 1;
}

static FRAME void faults(void)
{
	touch(fresh_pages());
}

#endif
