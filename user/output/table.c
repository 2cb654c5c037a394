// SPDX-License-Identifier: GPL-2.0-or-later
/* Filling a table. */
#include "output/table.h"

#include <inttypes.h>
#include <math.h>

#include "util/alloc.h"

void table_fini(struct table *table)
{
	vec_for_each(column, &table->columns) {
		free(column->key);
		free(column->title);
	}
	vec_for_each(cell, &table->cells) {
		if (cell->kind == CELL_TEXT)
			free(cell->text);
		free(cell->shown);
	}
	vec_fini(&table->columns);
	vec_fini(&table->cells);
}

void table_column(struct table *table, const char *key, const char *title, unsigned int flags)
{
	struct table_column *column = vec_add(&table->columns);

	column->key = key ? alloc_string(key) : NULL;
	column->title = title ? alloc_string(title) : NULL;
	column->flags = flags & COLUMN_NAME ? flags | COLUMN_LEFT : flags;
}

static struct table_cell *add_cell(struct table *table, enum cell_kind kind, const char *shown)
{
	struct table_cell *cell = vec_add(&table->cells);

	cell->kind = kind;
	cell->shown = alloc_string(shown);
	return cell;
}

void table_unknown(struct table *table)
{
	add_cell(table, CELL_UNKNOWN, "-");
}

void table_text(struct table *table, const char *text)
{
	if (text)
		add_cell(table, CELL_TEXT, text)->text = alloc_string(text);
	else
		table_unknown(table);
}

void table_count(struct table *table, uint64_t count)
{
	add_cell(table, CELL_COUNT, text_count(count).text)->count = count;
}

void table_signed(struct table *table, int64_t number)
{
	add_cell(table, CELL_SIGNED, "")->number = number;
	table_show_as(table, "%" PRId64, number);
}

void table_real(struct table *table, double value)
{
	if (isfinite(value))
		add_cell(table, CELL_REAL, text_real(value).text)->real = value;
	else
		table_unknown(table);
}

void table_bool(struct table *table, bool value)
{
	add_cell(table, CELL_BOOL, value ? "yes" : "no")->count = value;
}

void table_duration(struct table *table, uint64_t ns)
{
	add_cell(table, CELL_COUNT, text_duration((double)ns).text)->count = ns;
}

void table_percent(struct table *table, uint64_t part, uint64_t whole)
{
	double percent = whole ? 100.0 * (double)part / (double)whole : NAN;
	struct short_text shown;
	uint64_t tenths;

	if (!whole) {
		table_unknown(table);
		return;
	}
	/* By hand, since printf's floating point would be a tenth of a long report's time. */
	tenths = (uint64_t)fmin(nearbyint(percent * 10), 1e18);
	shown = text_count(tenths / 10);
	memcpy(strchr(shown.text, '\0'), (char[]){ '.', '0' + tenths % 10, '%', '\0' }, 4);
	add_cell(table, CELL_REAL, shown.text)->real = percent;
}

void table_show_as(struct table *table, const char *format, ...)
{
	struct table_cell *cell = vec_last(&table->cells);
	char *old = cell->shown;
	va_list args;

	va_start(args, format);
	cell->shown = alloc_vprintf(format, args);
	va_end(args);
	free(old);
}

void table_style(struct table *table, enum text_style style)
{
	vec_last(&table->cells)->style = style;
}
