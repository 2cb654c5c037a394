// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/annotation_pair.h"

#include <inttypes.h>
#include <math.h>

#include "output/listing.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

/* Keys are those of one annotation for the new side, and have this prefix for the base. */
static const char *const key_prefixes[SIDE_COUNT] = { "base_", "" };

static const char *name_on(const struct annotation_pair *pair, enum side side, uint32_t string)
{
	return catalog_name(pair->matching.profiles[side]->catalog, string);
}

/* The side that names a row. */
static enum side latest_side(const struct paired_row *row)
{
	return row->lines[SIDE_NEW] || row->instructions[SIDE_NEW] ? SIDE_NEW : SIDE_BASE;
}

static const struct annotation *latest_annotation(const struct annotation_pair *pair)
{
	return &pair->sides[pair->sides[SIDE_NEW].function ? SIDE_NEW : SIDE_BASE];
}

/* NAN if the counter is invalid. */
static double mean_on(const struct annotation_pair *pair, const struct paired_row *row,
		      enum side side, size_t counter)
{
	int index = pair->matching.counters.items[counter].index[side];

	return profile_ledger(pair->matching.profiles[side], index).invalid ?
		       NAN :
		       paired_mean(pair, row, side, counter);
}

static uint64_t samples_on(const struct annotation_pair *pair, const struct paired_row *row,
			   enum side side)
{
	if (row->lines[side])
		return row->lines[side]->counts.samples;
	if (row->instructions[side])
		return row->instructions[side]->counts.samples;
	return row == &pair->total ? pair->sides[side].total.samples : 0;
}

static struct short_text amount_text(const struct matched_counter *counter, double amount)
{
	if (counter->nanoseconds)
		return text_duration(amount);
	return amount == floor(amount) ? text_count((uint64_t)amount) : text_real(amount);
}

static void add_mean_columns(const struct annotation_pair *pair, struct table *table)
{
	for (size_t i = 0; i < pair->matching.counter_count; i++) {
		const char *name = pair->matching.counters.items[i].name;
		auto_free char *key = alloc_printf("%s%s", key_prefixes[SIDE_BASE], name);
		auto_free char *title = alloc_printf("base %s", name);

		table_column(table, key, title, i ? COLUMN_OPTIONAL : 0);
		table_column(table, name, "new", i ? COLUMN_OPTIONAL : 0);
		table_column(table, NULL, "change", i ? COLUMN_OPTIONAL : 0);
	}
	table_column(table, "base_samples", NULL, 0);
	table_column(table, "samples", NULL, 0);
}

static void add_mean_cells(const struct annotation_pair *pair, const struct paired_row *row,
			   struct table *table)
{
	for (size_t i = 0; i < pair->matching.counter_count; i++) {
		const struct matched_counter *counter = &pair->matching.counters.items[i];
		double change = mean_on(pair, row, SIDE_NEW, i) - mean_on(pair, row, SIDE_BASE, i);

		for (int side = 0; side < SIDE_COUNT; side++) {
			double mean = mean_on(pair, row, side, i);

			table_real(table, mean);
			if (!isnan(mean))
				table_show_as(table, "%s",
					      mean ? amount_text(counter, mean).text : "");
		}
		table_text(table, isnan(change) ? NULL : "");
		if (fabs(change) > 0)
			table_show_as(table, "%c%s", change > 0 ? '+' : '-',
				      amount_text(counter, fabs(change)).text);
	}
	for (int side = 0; side < SIDE_COUNT; side++)
		table_count(table, samples_on(pair, row, side));
}

static bool *choose_paired_rows(const struct annotation_pair *pair, const paired_row_vec *rows,
				bool all)
{
	auto_free bool *has_count = alloc_zeroed(rows->count, sizeof(*has_count));

	for (size_t row = 0; row < rows->count; row++) {
		for (size_t i = 0; i < pair->matching.counter_count; i++)
			has_count[row] |= paired_mean(pair, &rows->items[row], SIDE_BASE, i) ||
					  paired_mean(pair, &rows->items[row], SIDE_NEW, i);
	}
	return listing_choose(has_count, rows->count, all);
}

static void add_line_numbers(const struct paired_row *row, struct table *table)
{
	for (int side = 0; side < SIDE_COUNT; side++) {
		table_text(table, "");
		if (row->lines[side])
			table_show_as(table, "%u", row->lines[side]->line);
	}
}

/* The text that is listed is the new side's, so name its file, if a row from @row on has that. */
static const char *newest_path(const struct annotation_pair *pair, const struct paired_row *row,
			       const char *file)
{
	for (; row < pair->lines.items + pair->lines.count; row++) {
		const struct annotated_line *line = row->lines[SIDE_NEW];
		const char *path = line ? name_on(pair, SIDE_NEW, line->file) : NULL;

		if (path)
			return strcmp(file_base_name(path), file_base_name(file)) ? file : path;
	}
	return file;
}

static void write_paired_lines(const struct annotation_pair *pair, bool all,
			       const struct terminal *terminal)
{
	auto_free bool *shown = choose_paired_rows(pair, &pair->lines, all);
	auto_table struct table table = { 0 };
	const char *last_file = NULL;
	uint32_t last_line = 0;

	add_mean_columns(pair, &table);
	table_column(&table, NULL, "was", 0);
	table_column(&table, NULL, "line", 0);
	table_column(&table, NULL, "source", COLUMN_LEFT | COLUMN_NAME);
	vec_for_each(row, &pair->lines) {
		enum side side = latest_side(row);
		const struct annotated_line *line = row->lines[side];
		const char *file = name_on(pair, side, line->file);

		if (!shown[row - pair->lines.items])
			continue;
		if (!last_file || strcmp(file_base_name(last_file), file_base_name(file)) != 0)
			listing_marker(&table, 0, newest_path(pair, row, file));
		else if (side == SIDE_NEW && line->has_text && last_line &&
			 last_line + 1 != line->line)
			listing_marker(&table, 1, LISTING_GAP);
		add_mean_cells(pair, row, &table);
		add_line_numbers(row, &table);
		listing_source_cell(&table, name_on(pair, side, line->text) ?: "");
		last_file = file;
		last_line = side == SIDE_NEW ? line->line : last_line;
	}
	fputc('\n', terminal->file);
	table_write(&table, FORMAT_TABLE, terminal);
}

/* People see both addresses, but one line and one text. */
static void add_code_columns(const struct annotation_pair *pair, struct table *table)
{
	table_column(table, "base_address", "was", COLUMN_LAST_TO_GO);
	table_column(table, "base_file", NULL, 0);
	table_column(table, "base_line", NULL, 0);
	table_column(table, "base_instruction", NULL, 0);
	table_column(table, "address", "address", 0);
	table_column(table, "file", NULL, 0);
	table_column(table, "line", NULL, 0);
	table_column(table, "instruction", NULL, 0);
	table_column(table, NULL, pair->lines.count ? "line" : NULL,
		     COLUMN_LEFT | COLUMN_LAST_TO_GO);
	table_column(table, NULL, "instruction", COLUMN_LEFT | COLUMN_NAME);
}

static void add_code_cells(const struct annotation_pair *pair, const struct paired_row *row,
			   struct table *table)
{
	const struct annotated_instruction none = { 0 }, *at;
	enum side latest = latest_side(row);

	for (int side = 0; side < SIDE_COUNT; side++) {
		char address[24];

		at = row->instructions[side] ?: &none;
		snprintf(address, sizeof(address), "0x%" PRIx64, at->address);
		table_text(table, at == &none ? NULL : address);
		table_text(table, name_on(pair, side, at->file));
		table_count_if(table, at->file, at->line);
		table_text(table, name_on(pair, side, at->text));
	}
	at = row->instructions[latest] ?: &none;
	table_unknown(table);
	if (at->file)
		table_show_as(table, "%s:%u", file_base_name(name_on(pair, latest, at->file)),
			      at->line);
	table_style(table, STYLE_DIM);
	table_text(table, name_on(pair, latest, at->text));
}

static void write_paired_instructions(const struct annotation_pair *pair, enum table_format format,
				      bool all, const struct terminal *terminal)
{
	auto_free bool *shown =
		choose_paired_rows(pair, &pair->instructions, all || format != FORMAT_TABLE);
	auto_table struct table table = { 0 };

	add_mean_columns(pair, &table);
	add_code_columns(pair, &table);
	for (size_t i = 0; i < pair->instructions.count; i++) {
		if (!shown[i])
			continue;
		if (i && !shown[i - 1])
			listing_marker(&table, 0, LISTING_GAP);
		add_mean_cells(pair, &pair->instructions.items[i], &table);
		add_code_cells(pair, &pair->instructions.items[i], &table);
	}
	table_write(&table, format, terminal);
}

static void write_pair_heading(const struct annotation_pair *pair, const struct terminal *terminal)
{
	const struct annotation *latest = latest_annotation(pair);
	const char *module = function_module(latest->profile->functions, latest->function);

	text_set_style(terminal, STYLE_BOLD);
	text_paragraph(terminal, "%s%s%s",
		       function_name(latest->profile->functions, latest->function),
		       module ? " in " : "", module ?: "");
	text_set_style(terminal, STYLE_PLAIN);
	for (int side = 0; side < SIDE_COUNT; side++) {
		uint64_t samples = pair->sides[side].total.samples;

		text_paragraph(terminal, "%s: %s, %s sample%s%s",
			       side == SIDE_BASE ? "Base" : "New", pair->matching.names[side],
			       text_count(samples).text, plural(samples),
			       pair->sides[side].is_inlined ? ", inlined" : "");
	}
	for (size_t i = 0; i < pair->matching.counter_count; i++) {
		const struct matched_counter *counter = &pair->matching.counters.items[i];
		double base = mean_on(pair, &pair->total, SIDE_BASE, i);
		double new = mean_on(pair, &pair->total, SIDE_NEW, i);

		if (base + new > 0)
			text_paragraph(terminal, "%s: %s to %s, %s", counter->name,
				       amount_text(counter, base).text,
				       amount_text(counter, new).text,
				       text_change(100 * (new - base) / base).text);
	}
	text_paragraph(
		terminal,
		"Values are for each %s. 'diff --by line' says which changes are significant.",
		pair->matching.per_operation ? "operation" : "run");
}

static struct short_text key_on(enum side side, const char *key)
{
	struct short_text result;

	snprintf(result.text, sizeof(result.text), "%s%s", key_prefixes[side], key);
	return result;
}

static void json_means(const struct annotation_pair *pair, const struct paired_row *row,
		       const char *key, struct json *json)
{
	for (int side = 0; side < SIDE_COUNT; side++) {
		json_u64(json, key_on(side, "samples").text, samples_on(pair, row, side));
		json_begin_object(json, key_on(side, key).text);
		for (size_t i = 0; i < pair->matching.counter_count; i++)
			json_real(json, pair->matching.counters.items[i].name,
				  mean_on(pair, row, side, i));
		json_end_object(json);
	}
}

static void json_line(const struct annotation_pair *pair, const struct paired_row *row,
		      struct json *json)
{
	const struct annotated_line none = { 0 }, *latest = row->lines[latest_side(row)] ?: &none;

	json_begin_object(json, NULL);
	for (int side = 0; side < SIDE_COUNT; side++) {
		const struct annotated_line *line = row->lines[side] ?: &none;

		json_string(json, key_on(side, "file").text, name_on(pair, side, line->file));
		json_u64_if(json, key_on(side, "line").text, line->file, line->line);
	}
	json_string(json, "source",
		    latest->has_text ? name_on(pair, latest_side(row), latest->text) ?: "" : NULL);
	json_means(pair, row, "values", json);
	json_end_object(json);
}

static void json_instruction(const struct annotation_pair *pair, const struct paired_row *row,
			     struct json *json)
{
	const struct annotated_instruction none = { 0 };

	json_begin_object(json, NULL);
	for (int side = 0; side < SIDE_COUNT; side++) {
		const struct annotated_instruction *at = row->instructions[side] ?: &none;

		if (at == &none)
			json_null(json, key_on(side, "address").text);
		else
			json_address(json, key_on(side, "address").text, at->address);
		json_string(json, key_on(side, "instruction").text, name_on(pair, side, at->text));
		json_string(json, key_on(side, "file").text, name_on(pair, side, at->file));
		json_u64_if(json, key_on(side, "line").text, at->file, at->line);
	}
	json_means(pair, row, "values", json);
	json_end_object(json);
}

static void write_pair_json(const struct annotation_pair *pair, FILE *out)
{
	const struct annotation *latest = latest_annotation(pair);
	struct json json = json_begin_document(out);

	json_string(&json, "function", function_name(latest->profile->functions, latest->function));
	json_string(&json, "module", function_module(latest->profile->functions, latest->function));
	for (int side = 0; side < SIDE_COUNT; side++)
		json_bool(&json, key_on(side, "inlined").text, pair->sides[side].is_inlined);
	json_bool(&json, "per_operation", pair->matching.per_operation);
	json_begin_array(&json, "counters");
	for (size_t i = 0; i < pair->matching.counter_count; i++)
		json_string(&json, NULL, pair->matching.counters.items[i].name);
	json_end_array(&json);
	json_means(pair, &pair->total, "total", &json);
	json_begin_array(&json, "lines");
	vec_for_each(row, &pair->lines)
		json_line(pair, row, &json);
	json_end_array(&json);
	json_begin_array(&json, "instructions");
	vec_for_each(row, &pair->instructions)
		json_instruction(pair, row, &json);
	json_end_array(&json);
	json_warnings(&json, "missing", &pair->missing);
	json_end_object(&json);
}

void annotation_pair_write(const struct annotation_pair *pair, enum table_format format, bool all,
			   const struct terminal *terminal)
{
	if (format == FORMAT_JSON) {
		write_pair_json(pair, terminal->file);
		return;
	}
	if (format == FORMAT_TABLE) {
		write_pair_heading(pair, terminal);
		if (pair->lines.count)
			write_paired_lines(pair, all, terminal);
		fputc('\n', terminal->file);
	}
	if (pair->instructions.count)
		write_paired_instructions(pair, format, all, terminal);
}
