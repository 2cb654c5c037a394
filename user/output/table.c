// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/table.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "util/alloc.h"
#include "util/scope.h"

void table_keep_rows(struct table *table, size_t count)
{
	table->cells.count = MIN(table->cells.count, count * table->columns.count);
}

void table_fini(struct table *table)
{
	arena_fini(&table->texts);
	vec_for_each(column, &table->columns) {
		free(column->key);
		free(column->title);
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
	cell->shown = arena_text(&table->texts, shown, strlen(shown));
	return cell;
}

void table_unknown(struct table *table)
{
	add_cell(table, CELL_UNKNOWN, "-");
}

void table_text(struct table *table, const char *text)
{
	if (text) {
		struct table_cell *cell = add_cell(table, CELL_TEXT, text);

		cell->text = cell->shown;
	} else {
		table_unknown(table);
	}
}

void table_count(struct table *table, uint64_t count)
{
	add_cell(table, CELL_COUNT, text_count(count).text)->count = count;
}

void table_count_if(struct table *table, bool known, uint64_t count)
{
	if (known)
		table_count(table, count);
	else
		table_unknown(table);
}

void table_signed(struct table *table, int64_t number, int64_t unknown)
{
	if (number == unknown) {
		table_unknown(table);
		return;
	}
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

void table_fixed(struct table *table, double value, int decimals)
{
	if (isfinite(value))
		add_cell(table, CELL_REAL, text_fixed(value, decimals).text)->real = value;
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

void table_amount(struct table *table, uint64_t value, bool nanoseconds, bool is_lower_bound)
{
	struct short_text text =
		nanoseconds && value ? text_duration((double)value) : text_count(value);

	add_cell(table, CELL_COUNT, text.text)->count = value;
	if (is_lower_bound)
		table_show_as(table, ">=%s", text.text);
}

static bool is_called(const struct table_column *column, const char *name)
{
	size_t length = strlen(name);

	return column->key && !(column->flags & COLUMN_LEFT) &&
	       !strncmp(column->key, name, length) &&
	       (!column->key[length] || !strcmp(column->key + length, "_ns"));
}

static double cell_number(const struct table_cell *cell)
{
	return cell->kind == CELL_COUNT	 ? (double)cell->count :
	       cell->kind == CELL_SIGNED ? (double)cell->number :
	       cell->kind == CELL_REAL	 ? cell->real :
					   -INFINITY;
}

static int compare_rows(const void *left, const void *right, void *column)
{
	const struct table_cell *a = left, *b = right;

	return ORDER(cell_number(&b[*(size_t *)column]), cell_number(&a[*(size_t *)column]));
}

int table_sort(struct table *table, const char *name, struct error *err)
{
	size_t width = table->columns.count, index = 0;
	const char *separator = "";

	while (index < width && !is_called(&table->columns.items[index], name))
		index++;
	if (index < width && table->cells.count)
		qsort_r(table->cells.items, table->cells.count / width,
			width * sizeof(struct table_cell), compare_rows, &index);
	if (index < width)
		return 0;
	error_set(err, EINVAL, "--sort: no column is called '%s'; choose from ", name);
	vec_for_each(column, &table->columns) {
		if (!column->key || !is_called(column, column->key))
			continue;
		error_set(err, EINVAL, "%s%s%s", err->message, separator, column->key);
		separator = ", ";
	}
	return error_result(err);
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
	auto_free char *shown = NULL;
	va_list args;

	va_start(args, format);
	shown = alloc_vprintf(format, args);
	va_end(args);
	vec_last(&table->cells)->shown = arena_text(&table->texts, shown, strlen(shown));
}

void table_style(struct table *table, enum text_style style)
{
	vec_last(&table->cells)->style = style;
}

#define GAP 2
#define COMFORTABLE_NAME_WIDTH 20
#define SMALLEST_NAME_WIDTH 6
#define WIDEST_PADDED_NAME 48

static size_t row_count(const struct table *table)
{
	return table->columns.count ? table->cells.count / table->columns.count : 0;
}

static const struct table_cell *cell_at(const struct table *table, size_t row, size_t column)
{
	return &table->cells.items[row * table->columns.count + column];
}

/* The table's width if no name took more than @name_width. A column of width 0 is hidden. */
static size_t width_with(const struct table *table, const size_t *widths, size_t name_width)
{
	size_t total = 0;

	for (size_t i = 0; i < table->columns.count; i++) {
		bool is_name = table->columns.items[i].flags & COLUMN_NAME;

		if (widths[i])
			total += (total ? GAP : 0) +
				 (is_name ? MIN(widths[i], name_width) : widths[i]);
	}
	return total;
}

static void hide_columns(const struct table *table, unsigned int flag, size_t limit, size_t *widths)
{
	for (size_t i = table->columns.count; i--;) {
		if (table->columns.items[i].flags & flag &&
		    width_with(table, widths, COMFORTABLE_NAME_WIDTH) > limit)
			widths[i] = 0;
	}
}

static void fit_widths(const struct table *table, size_t limit, size_t *widths)
{
	size_t name_width = limit;

	hide_columns(table, COLUMN_OPTIONAL, limit, widths);
	hide_columns(table, COLUMN_LAST_TO_GO, limit, widths);
	while (name_width > SMALLEST_NAME_WIDTH && width_with(table, widths, name_width) > limit)
		name_width--;
	for (size_t i = 0; i < table->columns.count; i++) {
		if (table->columns.items[i].flags & COLUMN_NAME)
			widths[i] = MIN(widths[i], name_width);
	}
}

static size_t *measure_widths(const struct table *table, size_t limit)
{
	size_t *widths = alloc_zeroed(table->columns.count, sizeof(*widths));

	for (size_t i = 0; i < table->columns.count; i++) {
		const struct table_column *column = &table->columns.items[i];

		if (!column->title)
			continue;
		widths[i] = MAX(text_width(column->title), 1);
		for (size_t row = 0; row < row_count(table); row++) {
			size_t width = text_width(cell_at(table, row, i)->shown);

			/* In a file nothing is cut, but one long name must not push every row apart. */
			if (!limit && column->flags & COLUMN_NAME)
				width = MIN(width, WIDEST_PADDED_NAME);
			widths[i] = MAX(widths[i], width);
		}
	}
	if (limit)
		fit_widths(table, limit, widths);
	return widths;
}

/* Writes the titles when @cells is NULL. */
static void write_text_row(const struct table *table, const struct table_cell *cells,
			   const size_t *widths, const struct terminal *terminal)
{
	size_t pending = 0;

	for (size_t i = 0; i < table->columns.count; i++) {
		const struct table_column *column = &table->columns.items[i];
		const char *text = cells ? cells[i].shown : column->title;
		enum text_style style = cells ? cells[i].style : STYLE_BOLD;
		size_t used = 0;

		if (!widths[i])
			continue;
		if (!(column->flags & COLUMN_LEFT))
			pending += widths[i] - text_width(text);
		if (*text) {
			for (; pending; pending--)
				putc_unlocked(' ', terminal->file);
			if (style)
				text_set_style(terminal, style);
			used = text_write_within(terminal->file, text,
						 terminal->width ? widths[i] : SIZE_MAX);
			if (style)
				text_set_style(terminal, STYLE_PLAIN);
		}
		pending +=
			GAP + (column->flags & COLUMN_LEFT ? widths[i] - MIN(used, widths[i]) : 0);
	}
	putc('\n', terminal->file);
}

static void write_text(const struct table *table, const struct terminal *terminal)
{
	auto_free size_t *widths = measure_widths(table, terminal->width);

	if (!table->continues)
		write_text_row(table, NULL, widths, terminal);
	for (size_t row = 0; row < row_count(table); row++)
		write_text_row(table, cell_at(table, row, 0), widths, terminal);
}

static void write_csv_text(FILE *out, const char *text)
{
	auto_free char *escaped = text_escaped(text);
	char first = escaped[strspn(escaped, " ")];
	/* A spreadsheet would run such a cell as a formula. */
	bool is_formula = first && strchr("=+-@", first);
	bool quoted = is_formula || strpbrk(escaped, "\",; ");

	fputs(is_formula ? "\"'" : quoted ? "\"" : "", out);
	for (const char *at = escaped; *at; at++) {
		if (*at == '"')
			putc('"', out);
		putc(*at, out);
	}
	if (quoted)
		putc('"', out);
}

static void write_csv_cell(FILE *out, const struct table_cell *cell)
{
	if (cell->kind == CELL_TEXT)
		write_csv_text(out, cell->text);
	else if (cell->kind == CELL_COUNT)
		fprintf(out, "%" PRIu64, cell->count);
	else if (cell->kind == CELL_SIGNED)
		fprintf(out, "%" PRId64, cell->number);
	else if (cell->kind == CELL_REAL)
		fprintf(out, "%.12g", cell->real);
	else if (cell->kind == CELL_BOOL)
		fputs(cell->count ? "true" : "false", out);
}

static void write_csv(const struct table *table, FILE *out)
{
	for (size_t line = table->continues; line <= row_count(table); line++) {
		const char *separator = "";

		for (size_t i = 0; i < table->columns.count; i++) {
			if (!table->columns.items[i].key)
				continue;
			fputs(separator, out);
			separator = ",";
			if (line)
				write_csv_cell(out, cell_at(table, line - 1, i));
			else
				write_csv_text(out, table->columns.items[i].key);
		}
		putc('\n', out);
	}
}

void markdown_write(FILE *out, const char *text)
{
	auto_free char *escaped = text_escaped(text);

	for (const char *at = escaped; *at; at++) {
		/* Between letters or digits, an underscore is no emphasis. */
		bool inner_underscore = *at == '_' && at > escaped &&
					isalnum((unsigned char)at[-1]) &&
					isalnum((unsigned char)at[1]);

		if (*at == '<' || *at == '>' || *at == '&')
			fputs(*at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;", out);
		else if (strchr("\\`*_[]|~#$@!", *at) && !inner_underscore)
			fprintf(out, "\\%c", *at);
		else
			putc(*at, out);
	}
}

static void write_markdown(const struct table *table, FILE *out)
{
	for (size_t line = 0; line < row_count(table) + 2; line++) {
		for (size_t i = 0; i < table->columns.count; i++) {
			const struct table_column *column = &table->columns.items[i];

			if (!column->title)
				continue;
			fputs("| ", out);
			if (line == 1)
				fputs(column->flags & COLUMN_LEFT ? "---" : "---:", out);
			else
				markdown_write(out, line ? cell_at(table, line - 2, i)->shown :
							   column->title);
			putc(' ', out);
		}
		fputs("|\n", out);
	}
}

static void write_json_cell(struct json *json, const char *key, const struct table_cell *cell)
{
	if (cell->kind == CELL_TEXT)
		json_string(json, key, cell->text);
	else if (cell->kind == CELL_COUNT)
		json_u64(json, key, cell->count);
	else if (cell->kind == CELL_SIGNED)
		json_i64(json, key, cell->number);
	else if (cell->kind == CELL_REAL)
		json_real(json, key, cell->real);
	else if (cell->kind == CELL_BOOL)
		json_bool(json, key, cell->count);
	else
		json_null(json, key);
}

void table_write_json_members(const struct table *table, size_t row, struct json *json)
{
	for (size_t i = 0; i < table->columns.count; i++) {
		if (table->columns.items[i].key)
			write_json_cell(json, table->columns.items[i].key, cell_at(table, row, i));
	}
}

void table_write_json(const struct table *table, const char *key, struct json *json)
{
	json_begin_array(json, key);
	for (size_t row = 0; row < row_count(table); row++) {
		json_begin_object(json, NULL);
		table_write_json_members(table, row, json);
		json_end_object(json);
	}
	json_end_array(json);
}

void table_write(const struct table *table, enum table_format format,
		 const struct terminal *terminal)
{
	if (format == FORMAT_JSON) {
		struct json json = json_begin_document(terminal->file);

		table_write_json(table, "rows", &json);
		json_end_object(&json);
	} else if (format == FORMAT_CSV) {
		write_csv(table, terminal->file);
	} else if (format == FORMAT_MARKDOWN) {
		write_markdown(table, terminal->file);
	} else {
		write_text(table, terminal);
	}
}
