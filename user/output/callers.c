// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/report.h"

#include "util/alloc.h"
#include "util/scope.h"

#define MAX_INDENT 40

static void write_json(const struct callers *callers, const id_vec *order,
		       const warning_vec *cautions, FILE *out)
{
	const struct profile *profile = callers->profile;
	struct json json = json_begin_document(out);

	report_write_json_totals(profile, cautions, &json);
	json_begin_array(&json, "rows");
	vec_for_each(id, order) {
		const struct caller *node = &callers->nodes.items[*id];

		json_begin_object(&json, NULL);
		json_u64(&json, "depth", node->depth);
		json_string(&json, "function", function_name(profile->functions, node->function));
		json_string(&json, "module", function_module(profile->functions, node->function));
		json_u64(&json, "samples", node->samples);
		json_begin_object(&json, "values");
		for (size_t i = 0; i < profile->catalog->counters.count; i++)
			json_u64_if(&json, catalog_counter_name(profile->catalog, i),
				    !profile_ledger(profile, i).invalid,
				    callers_values(callers, *id)[i]);
		json_end_object(&json);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

static void add_columns(const struct catalog *catalog, struct table *table)
{
	table_column(table, "depth", NULL, 0);
	for (size_t i = 0; i < catalog->counters.count; i++) {
		table_column(table, NULL, catalog_counter_name(catalog, i),
			     i ? COLUMN_OPTIONAL : 0);
		table_column(table, catalog_counter_name(catalog, i), "count", COLUMN_OPTIONAL);
	}
	table_column(table, "samples", "samples", COLUMN_OPTIONAL);
	table_column(table, "function", "function <- its callers", COLUMN_NAME);
	table_column(table, "module", "module", COLUMN_NAME | COLUMN_LAST_TO_GO);
}

static void add_values(const struct callers *callers, uint32_t id, struct table *table)
{
	const struct profile *profile = callers->profile;

	table_count(table, callers->nodes.items[id].depth);
	for (size_t i = 0; i < profile->catalog->counters.count; i++) {
		struct ledger ledger = profile_ledger(profile, i);

		if (ledger.invalid) {
			table_text(table, "invalid");
			table_unknown(table);
			continue;
		}
		table_percent(table, callers_values(callers, id)[i],
			      profile_total(profile, i).value);
		table_amount(table, callers_values(callers, id)[i],
			     profile->catalog->counters.items[i].nanoseconds,
			     ledger_is_short(&ledger));
		if (ledger.is_rotated && !ledger_is_short(&ledger))
			table_show_as(table, "~%s",
				      text_count(callers_values(callers, id)[i]).text);
	}
	table_count(table, callers->nodes.items[id].samples);
}

void callers_write(const struct callers *callers, const id_vec *order, const warning_vec *cautions,
		   enum table_format format, const struct terminal *terminal)
{
	const struct profile *profile = callers->profile;
	auto_free int *indents = alloc_zeroed(callers->nodes.count, sizeof(*indents));
	auto_table struct table table = { 0 };

	if (format == FORMAT_JSON) {
		write_json(callers, order, cautions, terminal->file);
		return;
	}
	add_columns(profile->catalog, &table);
	vec_for_each(id, order) {
		const struct caller *node = &callers->nodes.items[*id];
		const char *name = function_name(profile->functions, node->function);
		/* Indent only where callers branch, or deep stacks would run off the screen. */
		bool branches = callers->nodes.items[node->callee].caller_count > 1;

		add_values(callers, *id, &table);
		table_text(&table, name);
		if (*id) {
			indents[*id] = MIN(indents[node->callee] + (branches ? 2 : 0), MAX_INDENT);
			table_show_as(&table, "%*s<- %s", indents[*id], branches ? "+-" : "", name);
		}
		table_text(&table, function_module(profile->functions, node->function));
	}
	if (format == FORMAT_TABLE)
		report_write_heading(profile, terminal);
	table_write(&table, format, terminal);
}
