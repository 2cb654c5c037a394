/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HISTORY_WORDING_H
#define HISTORY_WORDING_H

/* The words for trends and changes that the tables and the page share. Free each char *. */

#include "history/trends.h"
#include "output/text.h"

extern const char *const shift_kind_names[];

/* As "cycles", or "cycles per operation (estimated)". */
char *trend_title(const struct trend *trend);

struct short_text trend_amount(const struct trend *trend, double value);

/* As "abc", "abc (abb to abd)" if it may be a neighbour, or "abc to xyz" for a drift. */
char *change_place(const struct trend *trend, const struct trend_change *change);

/* As "parse +2.00%, hash +1.10%"; NULL if no function can be named. */
char *change_functions(const struct trend_change *change);

/* Add to @out each reason to doubt the change, or its commit. */
void change_notes(const struct trend *trend, const struct trend_change *change, warning_vec *out);

/* One sentence: how many changes there are, in how much. */
char *trends_headline(const struct trends *trends);

#endif
