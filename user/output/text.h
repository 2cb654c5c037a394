/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_TEXT_H
#define OUTPUT_TEXT_H

/* Text for people. Names come from the programs that were profiled, so none is trusted. */

#include <stdio.h>

#include "util/base.h"

/* Where text goes, and what that place can show. */
struct terminal {
	FILE *file;
	unsigned int width; /* 0 for no limit */
	bool colour;
};

enum text_style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_RED,
	STYLE_YELLOW,
	STYLE_GREEN
};

/* Switch to @style, where the terminal has colour. */
void text_set_style(const struct terminal *terminal, enum text_style style);

#define UTF8_INVALID UINT32_MAX

/* Step over one character of *@text, or one byte if that gives UTF8_INVALID. */
uint32_t utf8_next(const char **text);

/* True for what a terminal acts on rather than shows, and for UTF8_INVALID. */
bool utf8_is_control(uint32_t character);

/* A copy, to be freed, with control characters and invalid UTF-8 spelled as \n or \xNN. */
char *text_escaped(const char *text);

/* Write text_escaped(@text). */
void text_write(FILE *out, const char *text);

/* The columns that escaped @text takes. */
size_t text_width(const char *text);

/* Write escaped @text in at most @width columns, ending in ".." if it is cut. Returns them. */
size_t text_write_within(FILE *out, const char *text, size_t width);

/* The same in at most @room characters, as XML's text or the value of an attribute. */
void text_write_xml(FILE *out, const char *text, size_t room);

/* Write a line of prose, escaped, and broken at spaces to fit the terminal. */
void text_paragraph(const struct terminal *terminal, const char *format, ...) printf_like(2, 3);

/* A short result by value: text_count(n).text lasts until the end of the statement. */
struct short_text {
	char text[40];
};

struct short_text text_count(uint64_t count); /* 1,234,567 */
struct short_text text_fixed(double value, int decimals); /* as "%.*f", with up to 3 */
struct short_text text_duration(double ns); /* 1.235 ms */
struct short_text text_size(uint64_t bytes); /* 1.2 MB */
struct short_text text_real(double value); /* 1,235 or 12.35 or 0.00123 */
struct short_text text_change(double percent); /* +1.23%, with more digits for a small one */

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

#endif
