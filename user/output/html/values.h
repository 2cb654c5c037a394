/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_HTML_VALUES_H
#define OUTPUT_HTML_VALUES_H

/* Texts and numbers in the page's data, and their sizes. */

#include "output/json.h"

/* A string with its control characters spelled out, and cut if it is very long. NULL gives null. */
void html_text(struct json *json, const char *key, const char *text);

/* At least the bytes that html_text() writes. */
size_t html_text_size(const char *text);

/* The most bytes that json_real() writes for @value, with a comma. */
size_t html_number_size(double value);

#endif
