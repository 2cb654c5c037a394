/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_DIFF_PAGE_H
#define OUTPUT_DIFF_PAGE_H

/* Paragraphs and tables with blank lines between them, for a terminal or as Markdown. */

#include "output/table.h"

struct page {
	const struct terminal *terminal;
	enum table_format format;
	bool started;
};

/* @text is escaped. @markup, such as "> ", is not, and is for Markdown alone. */
void page_prose(struct page *page, const char *markup, const char *text);
void page_table(struct page *page, const struct table *table);

/* Whole lines that are in the page's format already. */
void page_verbatim(struct page *page, const char *text);

#endif
