/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_TERMINAL_BROWSER_H
#define OUTPUT_TERMINAL_BROWSER_H

/*
 * The interactive browser of 'browse' and 'top'. browser.c keeps a stack of screens (screen.h), and
 * gives each key to the top one first. Screens show snapshots (snapshot.h), which a source reads for
 * them (browsing.h) in the background (reading.h). They lay nothing out themselves if a command can
 * print it (printout.h).
 */

#include "output/terminal/browsing.h"

/*
 * Show the screens until the user quits. Fill in @browsing's source and first choices. Returns the
 * signal that ended it, 0, or a failure.
 */
int browser_run(struct browsing *browsing, struct error *err);

#endif
