/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_DIFF_TEXT_H
#define OUTPUT_DIFF_TEXT_H

#include "output/diff.h"

/* A diff for people: FORMAT_TABLE, or FORMAT_MARKDOWN, which also has the verdicts and cautions. */
void diff_write_text(const struct diff_view *view, enum table_format format,
		     const struct terminal *terminal);

#endif
