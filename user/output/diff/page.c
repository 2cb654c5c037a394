// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/diff/page.h"

static void separate(struct page *page)
{
	if (page->started)
		fputs("\n", page->terminal->file);
	page->started = true;
}

void page_prose(struct page *page, const char *markup, const char *text)
{
	separate(page);
	if (page->format != FORMAT_MARKDOWN) {
		text_paragraph(page->terminal, "%s", text);
		return;
	}
	fputs(markup, page->terminal->file);
	markdown_write(page->terminal->file, text);
	fputs("\n", page->terminal->file);
}

void page_table(struct page *page, const struct table *table)
{
	separate(page);
	table_write(table, page->format, page->terminal);
}

void page_verbatim(struct page *page, const char *text)
{
	separate(page);
	fputs(text, page->terminal->file);
}
