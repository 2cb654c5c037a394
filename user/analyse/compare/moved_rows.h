/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ANALYSE_COMPARE_MOVED_ROWS_H
#define ANALYSE_COMPARE_MOVED_ROWS_H

#include "analyse/compare/diff_table.h"

/*
 * A step of diff_table_init(): test the rows again without the cost that only moved, which moves.h
 * finds by function. It does nothing unless both profiles have stacks. Fails past a cap.
 */
int moved_rows_retest(struct diff_table *changes, struct error *err);

#endif
