/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CMD_DIFF_SUITE_H
#define CMD_DIFF_SUITE_H

/* diff of many benchmarks, or of one in a format that is made for many. */

#include "analyse/compare/suite.h"
#include "cmd/diff_options.h"

/* Compare each benchmark of @suite, write the results and say the verdicts. Returns the exit status. */
int diff_suite(const struct diff_options *options, struct suite *suite, struct error *err);

#endif
