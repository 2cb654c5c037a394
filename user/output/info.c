// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/info.h"

#include <inttypes.h>
#include <math.h>

#include "analyse/views/triggers.h"
#include "model/runtime.h"
#include "output/meters.h"
#include "util/scope.h"

/* Why stacks end so, and what to do about it. */
static const char *stack_end_remedy(enum stack_end end)
{
	static const char *const remedies[END_COUNT] = {
		[END_STACK_LIMIT] =
			"the stack is larger than the copy; raise --max-stack (past 64K, with the module; in perf, the size after 'dwarf,')",
		[END_STACK_MISSING] =
			"the callers' part of the stack was not in memory, or lies elsewhere",
		[END_SHED] =
			"the buffers had no room for the stack; raise --buffer, or lower the rate",
		[END_NO_MAPPING] = "the address is in no known mapping, as in generated code",
		[END_NO_BINARY] =
			"the binary was not found; name its place with --symfs, --debug-dir or --substitute",
		[END_NO_CFI] =
			"the code has no unwind tables or frame pointers; install its debug file, or build with -fasynchronous-unwind-tables",
		[END_BAD_CFI] = "the binary's unwind tables are damaged; rebuild or reinstall it",
		[END_BAD_FRAME] = "the registers or the stack held no valid frame",
		[END_32_BIT] =
			"a 32-bit process keeps its counts and its PC, but its stack is not unwound; build for 64 bits",
		[END_DEPTH_LIMIT] = "the stack has more frames than the limit on stack depth",
		[END_LEFT_OUT] =
			"a part of the stack was wrongly taken to be needless; record with --no-hints",
		[END_TIME_LIMIT] =
			"copying so much would make the kernel throttle the PMU; put cpu-clock first in -e",
	};

	return remedies[end] ? remedies[end] : "";
}

/* The same cause calls for another remedy in code that a runtime generated. */
static const char *remedy_of(const struct catalog *catalog, const struct binary_count *count)
{
	const struct binary *binary = &catalog->code.binaries.items[count->binary];

	if (count->cause == END_NO_CFI && binary->kind == BINARY_ANONYMOUS)
		return runtime_stack_advice(binary->runtimes);
	if (count->cause == END_NO_CFI &&
	    runtime_of_file(catalog_text(catalog, binary->path)) == RUNTIME_V8)
		return runtime_stack_advice(RUNTIME_V8);
	return stack_end_remedy(count->cause);
}

static void fill_ledger(const struct info *info, struct table *table)
{
	static const char *const parts[] = { "total", "attributed", "unsampled",
					     "other", "idle",	    "lost" };

	table_column(table, "counter", "ledger", COLUMN_NAME);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		table_column(table, parts[i], parts[i], 0);
	for (size_t counter = 0; counter < info->catalog->counters.count; counter++) {
		struct ledger ledger = accounting_ledger(info->quality->accounting, counter);
		const uint64_t values[] = { ledger.total, ledger.attributed, ledger.unsampled,
					    ledger.other, ledger.idle,	     ledger.lost };

		table_text(table, catalog_counter_name(info->catalog, counter));
		for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
			if (ledger.known && !ledger.invalid)
				table_amount(table, values[i],
					     info->catalog->counters.items[counter].nanoseconds,
					     !i && ledger.lower_bound);
			else
				table_unknown(table);
			if (!i && ledger.invalid)
				table_show_as(table, "invalid");
		}
	}
}

static void fill_runs(const struct info *info, struct table *table)
{
	table_column(table, "run", "run", 0);
	table_column(table, "wall", "wall", 0);
	table_column(table, "exit_status", "exit status", 0);
	table_column(table, "operations", "operations", 0);
	table_column(table, "state", "state", COLUMN_LEFT);
	vec_for_each(run, &info->catalog->runs) {
		table_count(table, run - info->catalog->runs.items + 1);
		if (run->elapsed_ns == TIME_UNKNOWN)
			table_unknown(table);
		else
			table_duration(table, run->elapsed_ns);
		table_count_if(table, run->has_exit_status, (uint32_t)run->exit_status);
		table_real(table, run->operations > 0 ? run->operations : NAN);
		table_text(table, !run->finished ? "cut" : run->failed ? "failed" : "ok");
	}
}

static void add_quality(struct table *table, const struct process_quality *process)
{
	table_count(table, process->samples);
	table_count_if(table, process->judged, process->complete);
	table_percent(table, process->complete, process->judged);
	table_count(table, process->max_frames);
	table_text(table, process->last_method ? unwind_method_name(process->last_method) : NULL);
	table_text(table, process->worst_method ? unwind_method_name(process->worst_method) : NULL);
}

static void fill_processes(const struct info *info, struct table *table)
{
	const struct stack_quality *quality = info->quality;

	table_column(table, "pid", "pid", 0);
	table_column(table, "comm", "comm", COLUMN_NAME);
	table_column(table, "samples", "samples", 0);
	table_column(table, "complete", "complete", 0);
	table_column(table, NULL, "share", COLUMN_OPTIONAL);
	table_column(table, "max_frames", "deepest", 0);
	table_column(table, "last_method", "last method", COLUMN_LEFT | COLUMN_LAST_TO_GO);
	table_column(table, "worst_method", "worst method", COLUMN_LEFT);
	for (size_t i = 0; i < MIN(info->most_rows, quality->processes.count); i++) {
		const struct process_quality *process = &quality->processes.items[i];
		int32_t pid = info->catalog->threads.items[process->leader].pid;

		table_signed(table, pid, PID_UNKNOWN);
		table_text(table, thread_comm(info->catalog, process->leader));
		add_quality(table, process);
	}
	if (info->format == FORMAT_TABLE && quality->total.samples) {
		table_text(table, "");
		table_text(table, "total");
		add_quality(table, &quality->total);
	}
}

static void add_binary(struct table *table, const struct catalog *catalog, uint32_t id)
{
	const struct binary *binary = &catalog->code.binaries.items[id];
	char text[BUILD_ID_TEXT_SIZE];

	table_text(table, binary->build_id.size ? build_id_text(&binary->build_id, text) : NULL);
	table_text(table, id ? catalog_text(catalog, binary->path) : NULL);
}

static void fill_modules(const struct info *info, struct table *table)
{
	const struct stack_quality *quality = info->quality;

	table_column(table, "samples", "samples", 0);
	table_column(table, "build_id", "build id", COLUMN_NAME);
	table_column(table, "path", "path", COLUMN_NAME);
	for (size_t i = 0; i < MIN(info->most_rows, quality->binaries.count); i++) {
		table_count(table, quality->binaries.items[i].samples);
		add_binary(table, info->catalog, quality->binaries.items[i].binary);
	}
}

static void fill_incomplete(const struct info *info, struct table *table)
{
	const struct stack_quality *quality = info->quality;

	table_column(table, "samples", "incomplete", 0);
	table_column(table, "cause", "cause", COLUMN_LEFT);
	table_column(table, "build_id", NULL, 0);
	table_column(table, "path", "ending in", COLUMN_NAME);
	table_column(table, "remedy", NULL, 0);
	for (size_t i = 0; i < MIN(info->most_rows, quality->incomplete.count); i++) {
		const struct binary_count *count = &quality->incomplete.items[i];

		table_count(table, count->samples);
		table_text(table, stack_end_name(count->cause));
		add_binary(table, info->catalog, count->binary);
		table_text(table, remedy_of(info->catalog, count));
	}
}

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
	uint64_t cpus = 0, lost = census->lost_records, mappings = 0, throttled = 0, dropped = 0;

	vec_for_each(cpu, &catalog->cpus)
		cpus += cpu->seen;
	vec_for_each(run, &catalog->runs) {
		lost += run->unreported_losses;
		mappings += run->lost_mappings;
		throttled += run->throttled;
		dropped += run->dropped_marks;
	}
	const struct figure figures[] = {
		{ "samples", "samples", catalog->counters.count || census->events[EVENT_SAMPLE],
		  info->quality->total.samples, false },
		{ "switches", "switches", is_ours || census->events[EVENT_SWITCH],
		  info->quality->switches, false },
		{ "cpus", "CPUs", cpus, cpus, false },
		{ "lost_records", "lost records", info->source->tells_losses, lost, false },
		{ "shed_stacks", "shed stacks", is_ours, catalog_shed_stacks(catalog), false },
		{ "throttled", "throttled", info->source->tells_throttling, throttled, false },
		{ "dropped_marks", "dropped marks", is_ours, dropped, true },
		{ "unknown_records", "unknown records", true, census->unknown_records, true },
		{ "damaged_chunks", "damaged chunks", is_ours, census->damaged_chunks, true },
		{ "lost_mappings", "lost mappings", is_ours, mappings, true },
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
	fill_ledger(info, &table);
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
		struct ledger ledger = accounting_ledger(info->quality->accounting, i);

		json_begin_object(json, NULL);
		json_string(json, "name", catalog_counter_name(info->catalog, i));
		json_u64_if(json, "period", counter->period, counter->period);
		json_u64_if(json, "frequency_hz", counter->frequency_hz, counter->frequency_hz);
		json_bool(json, "invalid", ledger.invalid);
		json_bool(json, "lower_bound", ledger.lower_bound);
		json_real(json, "running_share", ledger_running_share(&ledger));
		json_end_object(json);
	}
	json_end_array(json);
}

static bool find_rate(const struct info *info, size_t counter, struct trigger_rate *rate)
{
	struct ledger ledger = accounting_ledger(info->quality->accounting, counter);

	return trigger_rate_of(info->catalog, counter, &ledger, rate);
}

static void write_json_triggers(const struct info *info, struct json *json)
{
	struct trigger_rate rate;

	json_begin_array(json, "triggers");
	for (size_t i = 0; i < info->catalog->counters.count; i++) {
		if (!find_rate(info, i, &rate))
			continue;
		json_begin_object(json, NULL);
		json_string(json, "counter", catalog_counter_name(info->catalog, i));
		json_u64_if(json, "asked_period", rate.asked_period, rate.asked_period);
		json_real(json, "mean_period", rate.mean_period);
		json_bool(json, "stretched", rate.stretched);
		json_end_object(json);
	}
	json_end_array(json);
}

/* In the order shown. Only a recording of ours has the first two. */
static const struct {
	const char *key;
	void (*fill)(const struct info *info, struct table *table);
} tables[] = {
	{ "ledger", fill_ledger },
	{ "runs", fill_runs },
	{ "processes", fill_processes },
	{ "modules", fill_modules },
	{ "incomplete_stacks", fill_incomplete },
};

static void write_json(const struct info *info, const figure_vec *figures, FILE *out)
{
	const struct catalog *catalog = info->catalog;
	struct json json = json_begin_document(out);
	uint64_t elapsed_ns = catalog_elapsed_ns(catalog);

	json_string(&json, "format", catalog->format);
	json_string(&json, "arch", catalog->code.arch ? arch_name(catalog->code.arch) : NULL);
	json_string(&json, "backend", catalog_backend(catalog));
	json_bool(&json, "incomplete", catalog->census.incomplete);
	json_u64_if(&json, "wall", elapsed_ns != TIME_UNKNOWN, elapsed_ns);
	vec_for_each(figure, figures)
		json_u64_if(&json, figure->key, figure->known, figure->value);
	write_json_counters(info, &json);
	write_json_triggers(info, &json);
	write_json_ledger(info, &json);
	meters_write_json(catalog, &json);
	for (size_t i = 1; i < ARRAY_SIZE(tables); i++) {
		auto_table struct table table = { 0 };

		tables[i].fill(info, &table);
		table_write_json(&table, tables[i].key, &json);
	}
	json_begin_object(&json, "facts");
	vec_for_each(fact, &catalog->facts.all)
		json_string(&json, fact->key, fact->value);
	json_end_object(&json);
	json_end_object(&json);
}

static struct short_text period_text(const struct counter *counter, double period)
{
	if (counter->nanoseconds)
		return text_duration(period);
	return period >= 100 || period == floor(period) ? text_count((uint64_t)round(period)) :
							  text_real(period);
}

static void write_counter(const struct info *info, size_t index, const struct terminal *terminal)
{
	const struct counter *counter = &info->catalog->counters.items[index];
	struct trigger_rate rate = { 0 };
	struct ledger ledger = accounting_ledger(info->quality->accounting, index);
	char how[128] = "";

	find_rate(info, index, &rate);
	if (ledger.is_rotated)
		snprintf(how, sizeof(how),
			 ", in turns for %.0f%% of the time; the ledger is not scaled",
			 100 * ledger_running_share(&ledger));
	else if (counter->frequency_hz && rate.stretched)
		snprintf(how, sizeof(how), ", sampled at %.0f Hz, stretched from %" PRIu64 " Hz",
			 rate.mean_hz, counter->frequency_hz);
	else if (counter->frequency_hz)
		snprintf(how, sizeof(how), ", sampled at %" PRIu64 " Hz", counter->frequency_hz);
	else if (rate.stretched)
		snprintf(how, sizeof(how), ", sampled every %s, stretched from %s",
			 period_text(counter, rate.mean_period).text,
			 period_text(counter, (double)counter->period).text);
	else if (counter->period)
		snprintf(how, sizeof(how), ", sampled every %s",
			 period_text(counter, (double)counter->period).text);
	text_paragraph(terminal, "%-16s %s%s", index ? "" : "events",
		       catalog_counter_name(info->catalog, index), how);
}

static void write_summary(const struct info *info, const figure_vec *figures,
			  const struct terminal *terminal)
{
	const struct catalog *catalog = info->catalog;

	text_paragraph(terminal, "%-16s %s%s%s%s", "input", catalog->format,
		       catalog->code.arch ? ", " : "",
		       catalog->code.arch ? arch_name(catalog->code.arch) : "",
		       catalog->census.incomplete ? ", incomplete" : "");
	if (catalog_has_readings(catalog))
		text_paragraph(terminal, "%-16s %s", "measured with", gaps_method(catalog->gaps));
	for (size_t i = 0; i < catalog->counters.count; i++)
		write_counter(info, i, terminal);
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
	vec_for_each(figure, figures)
		table_count_if(&table, figure->known, figure->value);
	table_write(&table, FORMAT_CSV, terminal);
}

static void write_remedies(const struct info *info, const struct terminal *terminal)
{
	auto_vec text_vec told = { 0 };

	vec_for_each(count, &info->quality->incomplete) {
		const char *remedy = remedy_of(info->catalog, count);

		if (vec_any(earlier, &told, *earlier == remedy))
			continue;
		text_paragraph(terminal, "%s: %s.", stack_end_name(count->cause), remedy);
		vec_push(&told, remedy);
	}
	if (info->quality->trusting)
		text_paragraph(
			terminal,
			"trusted_fp: %s stacks follow a frame pointer only because of --call-graph fp, and may skip a caller.",
			text_count(info->quality->trusting).text);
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

static void write_tables(const struct info *info, const struct terminal *terminal)
{
	const struct stack_quality *quality = info->quality;

	for (size_t i = catalog_has_readings(info->catalog) ? 0 : 2; i < ARRAY_SIZE(tables); i++) {
		auto_table struct table table = { 0 };

		tables[i].fill(info, &table);
		if (!table.cells.count)
			continue;
		putc('\n', terminal->file);
		table_write(&table, info->format, terminal);
	}
	if (info->format != FORMAT_TABLE)
		return;
	write_remedies(info, terminal);
	if (MAX(MAX(quality->processes.count, quality->binaries.count), quality->incomplete.count) >
	    info->most_rows)
		text_paragraph(terminal,
			       "Each table has its first %" PRIu64 " rows; --top 0 shows all.",
			       info->most_rows);
	meters_write_table(info->catalog, terminal);
	write_facts(info->catalog, terminal);
}

void info_write(const struct info *info, const struct terminal *terminal)
{
	auto_vec figure_vec figures = { 0 };

	list_figures(info, &figures);
	if (info->format == FORMAT_JSON) {
		write_json(info, &figures, terminal->file);
		return;
	}
	if (info->format == FORMAT_TABLE)
		write_summary(info, &figures, terminal);
	else
		write_csv_summary(&figures, terminal);
	write_tables(info, terminal);
}
