/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_HTML_SUMMARY_H
#define OUTPUT_HTML_SUMMARY_H

#include "output/flame_view.h"
#include "output/html/values.h"

/* The data of summary.js: the machine, warnings, totals, ratios and the ledger. */
void html_summary(struct json *json, const struct flame_view *view);

#endif
