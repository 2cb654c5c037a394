/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMU_METRIC_LITERALS_H
#define PMU_METRIC_LITERALS_H

/* The facts about this machine that formulas ask for, such as "#smt_on". */

/* NAN if it is not known. */
double metric_literal(const char *name);

#endif
