// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/info.h"

#include <inttypes.h>

#include "util/scope.h"

struct figure {
	const char *key;
	const char *label;
	bool known;
	uint64_t value;
	bool is_rare; /* people see it only when it is not 0 */
};

typedef vec_of(struct figure) figure_vec;

static void list_figures(const struct info *info, figure_vec *out)
{
	const struct catalog *catalog = info->catalog;
	const struct census *census = &catalog->census;
	bool is_ours = catalog_has_readings(catalog);
	uint64_t cpus = 0, lost = census->lost_records, shed = 0, throttled = 0, dropped = 0;

	vec_for_each(cpu, &catalog->cpus)
		cpus += cpu->seen;
	vec_for_each(run, &catalog->runs) {
		lost += run->unreported_losses;
		shed += run->shed_stacks;
		throttled += run->throttled;
		dropped += run->dropped_marks;
	}
	const struct figure figures[] = {
		{ "samples", "samples", catalog->counters.count || census->events[EVENT_SAMPLE],
		  info->quality->total.samples, false },
		{ "switches", "switches", is_ours || census->events[EVENT_SWITCH],
		  info->quality->switches, false },
		{ "cpus", "CPUs", cpus, cpus, false },
		{ "lost_records", "lost records", info->format->tells_losses, lost, false },
		{ "shed_stacks", "shed stacks", is_ours, shed, false },
		{ "throttled", "throttled", info->format->tells_throttling, throttled, false },
		{ "dropped_marks", "dropped marks", is_ours, dropped, true },
		{ "unknown_records", "unknown records", true, census->unknown_records, true },
		{ "damaged_chunks", "damaged chunks", is_ours, census->damaged_chunks, true },
	};

	vec_append(out, figures, ARRAY_SIZE(figures));
}

static void write_json_ledger(const struct info *info, struct json *json)
{
	auto_table struct table table = { 0 };

	if (!catalog_has_readings(info->catalog)) {
		json_null(json, "ledger");
		return;
	}
	info_ledger_table(info->catalog, info->accounting, &table);
	/* The counter's name is the key of its entry. */
	free(take_pointer(&table.columns.items[0].key));
	json_begin_object(json, "ledger");
	for (size_t i = 0; i < info->catalog->counters.count; i++) {
		json_begin_object(json, catalog_counter_name(info->catalog, i));
		table_write_json_members(&table, i, json);
		json_end_object(json);
	}
	json_end_object(json);
}

static void write_json_counters(const struct info *info, struct json *json)
{
	json_begin_array(json, "events");
	for (size_t i = 0; i < info->catalog->counters.count; i++) {
		const struct counter *counter = &info->catalog->counters.items[i];
		struct ledger ledger = accounting_ledger(info->accounting, i);

		json_begin_object(json, NULL);
		json_string(json, "name", catalog_counter_name(info->catalog, i));
		json_u64_if(json, "period", counter->period, counter->period);
		json_u64_if(json, "frequency_hz", counter->frequency_hz, counter->frequency_hz);
		json_bool(json, "invalid", ledger.invalid);
		json_bool(json, "lower_bound", ledger.lower_bound);
		json_end_object(json);
	}
	json_end_array(json);
}

enum {
	TABLE_OF_RUNS,
	TABLE_OF_PROCESSES,
	TABLE_OF_MODULES,
	TABLE_OF_INCOMPLETE,
	INFO_TABLE_COUNT
};

static void fill_table(const struct info *info, int which, enum table_format format,
		       struct table *table)
{
	size_t most = format == FORMAT_TABLE ? info->most_rows : SIZE_MAX;

	if (which == TABLE_OF_RUNS)
		info_runs_table(info->catalog, table);
	else if (which == TABLE_OF_PROCESSES)
		info_processes_table(info->quality, most,
				     format == FORMAT_TABLE && info->quality->total.samples, table);
	else if (which == TABLE_OF_MODULES)
		info_modules_table(info->quality, most, table);
	else
		info_incomplete_table(info->quality, most, table);
}

static void write_json(const struct info *info, const figure_vec *figures, FILE *out)
{
	static const char *const keys[INFO_TABLE_COUNT] = { "runs", "processes", "modules",
							    "incomplete_stacks" };
	const struct catalog *catalog = info->catalog;
	struct json json = json_begin_document(out);
	uint64_t elapsed_ns = catalog_elapsed_ns(catalog);

	json_string(&json, "format", catalog->format);
	json_string(&json, "arch", catalog->code.arch ? arch_name(catalog->code.arch) : NULL);
	json_bool(&json, "incomplete", catalog->census.incomplete);
	json_u64_if(&json, "wall", elapsed_ns != TIME_UNKNOWN, elapsed_ns);
	vec_for_each(figure, figures)
		json_u64_if(&json, figure->key, figure->known, figure->value);
	write_json_counters(info, &json);
	write_json_ledger(info, &json);
	for (int which = 0; which < INFO_TABLE_COUNT; which++) {
		auto_table struct table table = { 0 };

		fill_table(info, which, FORMAT_JSON, &table);
		table_write_json(&table, keys[which], &json);
	}
	json_begin_object(&json, "facts");
	vec_for_each(fact, &catalog->facts.all)
		json_string(&json, fact->key, fact->value);
	json_end_object(&json);
	json_end_object(&json);
}

static void write_counter(const struct catalog *catalog, size_t index,
			  const struct terminal *terminal)
{
	const struct counter *counter = &catalog->counters.items[index];
	char how[64] = "";

	if (counter->frequency_hz)
		snprintf(how, sizeof(how), ", sampled at %" PRIu64 " Hz", counter->frequency_hz);
	else if (counter->period)
		snprintf(how, sizeof(how), ", sampled every %s", text_count(counter->period).text);
	text_paragraph(terminal, "%-16s %s%s", index ? "" : "events",
		       catalog_counter_name(catalog, index), how);
}

static void write_summary(const struct info *info, const figure_vec *figures,
			  const struct terminal *terminal)
{
	const struct catalog *catalog = info->catalog;

	text_paragraph(terminal, "%-16s %s%s%s%s", "input", catalog->format,
		       catalog->code.arch ? ", " : "",
		       catalog->code.arch ? arch_name(catalog->code.arch) : "",
		       catalog->census.incomplete ? ", incomplete" : "");
	for (size_t i = 0; i < catalog->counters.count; i++)
		write_counter(catalog, i, terminal);
	vec_for_each(figure, figures) {
		if (!figure->is_rare || figure->value)
			text_paragraph(terminal, "%-16s %s", figure->label,
				       figure->known ? text_count(figure->value).text :
						       "not in this input");
	}
	if (!catalog_has_readings(catalog))
		text_paragraph(terminal, "%-16s not in this input", "ledger");
}

static void write_csv_summary(const figure_vec *figures, const struct terminal *terminal)
{
	auto_table struct table table = { 0 };

	vec_for_each(figure, figures)
		table_column(&table, figure->key, NULL, 0);
	vec_for_each(figure, figures) {
		if (figure->known)
			table_count(&table, figure->value);
		else
			table_unknown(&table);
	}
	table_write(&table, FORMAT_CSV, terminal);
}

static void write_remedies(const struct stack_quality *quality, const struct terminal *terminal)
{
	unsigned int told = 0;

	vec_for_each(count, &quality->incomplete) {
		if (!(told & 1U << count->cause))
			text_paragraph(terminal, "%s: %s.", stack_end_name(count->cause),
				       stack_end_remedy(count->cause));
		told |= 1U << count->cause;
	}
}

static void write_facts(const struct catalog *catalog, const struct terminal *terminal)
{
	int width = 16;

	vec_for_each(fact, &catalog->facts.all)
		width = MAX(width, (int)MIN(strlen(fact->key), 32));
	if (catalog->facts.all.count)
		putc('\n', terminal->file);
	vec_for_each(fact, &catalog->facts.all)
		text_paragraph(terminal, "%-*s %s", width, fact->key, fact->value);
}

static void write_tables(const struct info *info, enum table_format format,
			 const struct terminal *terminal)
{
	const struct stack_quality *quality = info->quality;
	bool is_ours = catalog_has_readings(info->catalog);

	for (int which = is_ours ? -1 : TABLE_OF_PROCESSES; which < INFO_TABLE_COUNT; which++) {
		auto_table struct table table = { 0 };

		if (which < 0)
			info_ledger_table(info->catalog, info->accounting, &table);
		else
			fill_table(info, which, format, &table);
		if (!table.cells.count)
			continue;
		putc('\n', terminal->file);
		table_write(&table, format, terminal);
	}
	if (format != FORMAT_TABLE)
		return;
	write_remedies(quality, terminal);
	if (MAX(MAX(quality->processes.count, quality->binaries.count), quality->incomplete.count) >
	    info->most_rows)
		text_paragraph(terminal, "Each table has its first %zu rows; --top 0 shows all.",
			       info->most_rows);
}

void info_write(const struct info *info, enum table_format format, const struct terminal *terminal)
{
	auto_vec figure_vec figures = { 0 };

	list_figures(info, &figures);
	if (format == FORMAT_JSON) {
		write_json(info, &figures, terminal->file);
		return;
	}
	if (format == FORMAT_TABLE)
		write_summary(info, &figures, terminal);
	else
		write_csv_summary(&figures, terminal);
	write_tables(info, format, terminal);
	if (format == FORMAT_TABLE)
		write_facts(info->catalog, terminal);
}
