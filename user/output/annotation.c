// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/annotation.h"

#include <inttypes.h>

#include "output/listing.h"
#include "output/row_identity.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

#define HOT_PERCENT 10

static const struct catalog *catalog_of(const struct annotation *annotation)
{
	return annotation->profile->catalog;
}

static bool is_counted(const struct annotation *annotation, size_t counter)
{
	return !profile_ledger(annotation->profile, counter).invalid;
}

static void add_count_columns(const struct annotation *annotation, struct table *table)
{
	for (size_t i = 0; i < catalog_of(annotation)->counters.count; i++) {
		const char *name = catalog_counter_name(catalog_of(annotation), i);

		table_column(table, name, name, 0);
	}
	table_column(table, "samples", "samples", COLUMN_OPTIONAL);
}

/* CSV has the values; a terminal shows each one's share of the function. */
static void add_count_cells(const struct annotation *annotation,
			    const struct annotated_counts *counts, struct table *table)
{
	for (size_t i = 0; i < catalog_of(annotation)->counters.count; i++) {
		uint64_t value = annotation_value(annotation, counts, i);
		double percent = value ? 100.0 * (double)value /
						 (double)annotation_value(annotation,
									  &annotation->total, i) :
					 0;

		if (!is_counted(annotation, i)) {
			table_unknown(table);
			continue;
		}
		table_count(table, value);
		if (value)
			table_show_as(table, "%.2f%%", percent);
		else
			table_show_as(table, "%s", "");
		table_style(table, percent >= HOT_PERCENT ? STYLE_RED : STYLE_PLAIN);
	}
	table_count(table, counts->samples);
	if (!counts->samples)
		table_show_as(table, "%s", "");
}

/* Which of @count rows to show. Their counts are @stride bytes apart. */
static bool *choose_rows(const struct annotated_counts *first, size_t stride, size_t count,
			 bool all)
{
	auto_free bool *has_count = alloc_zeroed(count, sizeof(*has_count));

	for (size_t row = 0; row < count; row++) {
		const struct annotated_counts *counts =
			(const void *)((const char *)first + row * stride);

		has_count[row] = counts->values;
	}
	return listing_choose(has_count, count, all);
}

void annotation_lines_table(const struct annotation *annotation, bool all, struct table *table)
{
	const struct annotated_line *lines = annotation->lines.items, *last = NULL;
	auto_free bool *shown =
		choose_rows(&lines->counts, sizeof(*lines), annotation->lines.count, all);

	add_count_columns(annotation, table);
	table_column(table, NULL, "line", 0);
	table_column(table, NULL, "source", COLUMN_LEFT | COLUMN_NAME);
	vec_for_each(line, &annotation->lines) {
		if (!shown[line - lines] || (!line->has_text && !line->counts.values))
			continue;
		if (!last || last->file != line->file)
			listing_marker(table, 0, catalog_name(catalog_of(annotation), line->file));
		else if (last->line + 1 != line->line && line->has_text)
			listing_marker(table, 1, LISTING_GAP);
		add_count_cells(annotation, &line->counts, table);
		table_count(table, line->line);
		table_show_as(table, "%u", line->line);
		listing_source_cell(table, catalog_text(catalog_of(annotation), line->text));
		last = line;
	}
}

static void add_instruction_cells(const struct annotation *annotation,
				  const struct annotated_instruction *instruction,
				  struct table *table)
{
	auto_free char *address = alloc_printf("0x%" PRIx64, instruction->address);
	const char *file = catalog_name(catalog_of(annotation), instruction->file);

	add_count_cells(annotation, &instruction->counts, table);
	table_text(table, address);
	table_text(table, file);
	if (file) {
		table_count(table, instruction->line);
		table_show_as(table, "%s:%u", file_base_name(file), instruction->line);
	} else {
		table_unknown(table);
	}
	table_style(table, STYLE_DIM);
	table_text(table, catalog_name(catalog_of(annotation), instruction->text));
}

void annotation_instructions_table(const struct annotation *annotation, enum table_format format,
				   bool all, struct table *table)
{
	const struct annotated_instruction *first = annotation->instructions.items;
	auto_free bool *shown =
		choose_rows(&first->counts, sizeof(*first), annotation->instructions.count,
			    all || format != FORMAT_TABLE);

	add_count_columns(annotation, table);
	table_column(table, "address", "address", 0);
	table_column(table, "file", NULL, COLUMN_LEFT);
	table_column(table, "line", annotation->lines.count ? "line" : NULL,
		     COLUMN_LEFT | COLUMN_LAST_TO_GO);
	table_column(table, "instruction", "instruction", COLUMN_LEFT | COLUMN_NAME);
	vec_for_each(instruction, &annotation->instructions) {
		size_t row = instruction - first;

		if (!shown[row])
			continue;
		if (format == FORMAT_TABLE && row &&
		    (!shown[row - 1] || (instruction->after_gap && instruction->text)))
			listing_marker(table, 3, LISTING_GAP);
		add_instruction_cells(annotation, instruction, table);
	}
}

void annotation_write_heading(const struct annotation *annotation, int only,
			      const struct terminal *terminal)
{
	const struct profile *profile = annotation->profile;
	const char *module = function_module(profile->functions, annotation->function);
	uint64_t samples = annotation->total.samples;

	text_set_style(terminal, STYLE_BOLD);
	text_paragraph(terminal, "%s%s%s%s: %s sample%s",
		       function_name(profile->functions, annotation->function),
		       annotation->is_inlined ? " (inlined)" : "", module ? " in " : "",
		       module ?: "", text_count(samples).text, plural(samples));
	text_set_style(terminal, STYLE_PLAIN);
	for (size_t i = 0; i < profile->catalog->counters.count; i++) {
		uint64_t value = annotation_value(annotation, &annotation->total, i);

		if (is_counted(annotation, i) && value && (only == EVERY_COUNTER || only == (int)i))
			text_paragraph(terminal, "%s: %s, %.2f%% of the total",
				       catalog_counter_name(profile->catalog, i),
				       profile->catalog->counters.items[i].nanoseconds ?
					       text_duration((double)value).text :
					       text_count(value).text,
				       100.0 * (double)value /
					       (double)profile_total(profile, i).value);
	}
	text_paragraph(terminal, "Shares below are of this function.");
}

static void json_counts(const struct annotation *annotation, const struct annotated_counts *counts,
			const char *key, struct json *json)
{
	json_u64(json, "samples", counts->samples);
	json_begin_object(json, key);
	for (size_t i = 0; i < catalog_of(annotation)->counters.count; i++)
		json_u64_if(json, catalog_counter_name(catalog_of(annotation), i),
			    is_counted(annotation, i), annotation_value(annotation, counts, i));
	json_end_object(json);
}

static void json_rows(const struct annotation *annotation, struct json *json)
{
	json_begin_array(json, "lines");
	vec_for_each(line, &annotation->lines) {
		json_begin_object(json, NULL);
		json_string(json, "file", catalog_name(catalog_of(annotation), line->file));
		json_u64(json, "line", line->line);
		json_string(json, "source",
			    line->has_text ? catalog_text(catalog_of(annotation), line->text) :
					     NULL);
		json_counts(annotation, &line->counts, "values", json);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "instructions");
	vec_for_each(instruction, &annotation->instructions) {
		json_begin_object(json, NULL);
		json_address(json, "address", instruction->address);
		json_string(json, "instruction",
			    catalog_name(catalog_of(annotation), instruction->text));
		json_string(json, "file", catalog_name(catalog_of(annotation), instruction->file));
		json_u64_if(json, "line", instruction->file, instruction->line);
		json_counts(annotation, &instruction->counts, "values", json);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_json(const struct annotation *annotation, FILE *out)
{
	const struct profile *profile = annotation->profile;
	struct json json = json_begin_document(out);

	json_string(&json, "function", function_name(profile->functions, annotation->function));
	json_string(&json, "module", function_module(profile->functions, annotation->function));
	folded_names_json(profile->functions, annotation->function, &json);
	json_bool(&json, "inlined", annotation->is_inlined);
	json_begin_array(&json, "counters");
	for (size_t i = 0; i < profile->catalog->counters.count; i++)
		json_string(&json, NULL, catalog_counter_name(profile->catalog, i));
	json_end_array(&json);
	json_counts(annotation, &annotation->total, "total", &json);
	json_rows(annotation, &json);
	json_warnings(&json, "missing", &annotation->missing);
	json_end_object(&json);
}

void annotation_write(const struct annotation *annotation, enum table_format format, bool all,
		      const struct terminal *terminal)
{
	auto_table struct table lines = { 0 }, instructions = { 0 };

	if (format == FORMAT_JSON) {
		write_json(annotation, terminal->file);
		return;
	}
	if (format == FORMAT_TABLE) {
		annotation_write_heading(annotation, EVERY_COUNTER, terminal);
		if (annotation->lines.count) {
			annotation_lines_table(annotation, all, &lines);
			fputc('\n', terminal->file);
			table_write(&lines, format, terminal);
		}
		fputc('\n', terminal->file);
	}
	if (annotation->instructions.count) {
		annotation_instructions_table(annotation, format, all, &instructions);
		table_write(&instructions, format, terminal);
	}
}
