/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_DIFF_FILES_H
#define CMD_DIFF_FILES_H

#include "cmd/diff_options.h"

/* Compare two inputs, write the result and say the verdicts. Returns the exit status. */
int diff_files(const struct diff_options *options, char *const *paths, struct error *err);

/* For ->origin's failure in @err, which JUnit and KTAP report as a test. Returns as diff_files(). */
int diff_without_verdict(const struct diff_options *options, struct error *err);

#endif
