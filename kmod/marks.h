/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/pmcmark: the node that anyone may open, and that can do nothing but mark a region. */
#ifndef PMC_MARKS_H
#define PMC_MARKS_H

#include <linux/types.h>

/* At module load and unload. */
int pmc_marks_register(void);
void pmc_marks_unregister(void);

/* Tell programs whether a session is open, and so whether a mark is worth its system call. */
void pmc_marks_enable(bool session_open);

#endif
