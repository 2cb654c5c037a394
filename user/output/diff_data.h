/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_DIFF_DATA_H
#define OUTPUT_DIFF_DATA_H

#include "output/diff.h"

/* A diff for programs, with an entry for each row and counter. */
void diff_write_csv(const struct diff_view *view, const struct terminal *terminal);
void diff_write_json(const struct diff_view *view, FILE *out);

#endif
