/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_HTML_FUNCTIONS_H
#define OUTPUT_HTML_FUNCTIONS_H

#include "output/flame_view.h"
#include "output/html/values.h"

/* The data of functions.js: the costliest functions with their hot lines, or those that changed. */
int html_functions(struct json *json, const struct flame_view *view, struct error *err);

#endif
