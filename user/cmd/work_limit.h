/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_WORK_LIMIT_H
#define CMD_WORK_LIMIT_H

/*
 * What happens when an input under 10 MB overspends its budget. A clock alone would refuse ordinary
 * inputs on a slow machine, and the count alone would refuse large views that end in time; so the
 * count starts the clock. The refusal ends the program, which leaves -o's file as it was.
 */

#include "cmd/reader.h"

/* Call it once the input is open and the catalog is made. */
void work_limit_watch(struct reader *reader);

/* Refuses the input, if the clock has been started. Otherwise it returns. */
void work_limit_enforce(void);

#endif
