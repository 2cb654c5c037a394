/* SPDX-License-Identifier: GPL-2.0 */
/*
 * /dev/pmcmark, through which a program names the region of its code that it is entering; its
 * client is include/pmcmark.h. Anyone may open it. It offers a read-only page that says whether a
 * session is open, and one call, which writes a MARK record if the caller is a target.
 */
#ifndef PMC_MARKS_H
#define PMC_MARKS_H

#include <linux/types.h>

/* Call at module load and unload. */
int pmc_marks_register(void);
void pmc_marks_unregister(void);

/* Tell programs whether a session takes marks, and so whether one is worth its system call. */
void pmc_marks_enable(bool takes_marks);

#endif
