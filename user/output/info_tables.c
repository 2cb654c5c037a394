// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/info_tables.h"

#include <math.h>

#include "analyse/views/rows.h"

static void count_if(struct table *table, bool known, uint64_t count)
{
	if (known)
		table_count(table, count);
	else
		table_unknown(table);
}

void info_ledger_table(const struct catalog *catalog, const struct accounting *accounting,
		       struct table *table)
{
	static const char *const parts[] = { "total", "attributed", "unsampled",
					     "other", "idle",	    "lost" };

	table_column(table, "counter", "ledger", COLUMN_NAME);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		table_column(table, parts[i], parts[i], 0);
	for (size_t counter = 0; counter < catalog->counters.count; counter++) {
		struct ledger ledger = accounting_ledger(accounting, counter);
		const uint64_t values[] = { ledger.total, ledger.attributed, ledger.unsampled,
					    ledger.other, ledger.idle,	     ledger.lost };

		table_text(table, catalog_counter_name(catalog, counter));
		for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
			count_if(table, ledger.known && !ledger.invalid, values[i]);
			if (!i && ledger.invalid)
				table_show_as(table, "invalid");
			else if (!i && ledger.lower_bound)
				table_show_as(table, ">=%s", text_count(values[i]).text);
		}
	}
}

void info_runs_table(const struct catalog *catalog, struct table *table)
{
	table_column(table, "run", "run", 0);
	table_column(table, "wall", "wall", 0);
	table_column(table, "exit_status", "exit status", 0);
	table_column(table, "operations", "operations", 0);
	table_column(table, "state", "state", COLUMN_LEFT);
	vec_for_each(run, &catalog->runs) {
		table_count(table, run - catalog->runs.items + 1);
		if (run->elapsed_ns == TIME_UNKNOWN)
			table_unknown(table);
		else
			table_duration(table, run->elapsed_ns);
		count_if(table, run->has_exit_status, (uint32_t)run->exit_status);
		table_real(table, run->operations > 0 ? run->operations : NAN);
		table_text(table, !run->finished ? "cut" : run->failed ? "failed" : "ok");
	}
}

static void add_quality(struct table *table, const struct process_quality *process)
{
	table_count(table, process->samples);
	count_if(table, process->judged, process->complete);
	table_percent(table, process->complete, process->judged);
	table_count(table, process->max_frames);
	table_text(table, process->last_method ? unwind_method_name(process->last_method) : NULL);
	table_text(table, process->worst_method ? unwind_method_name(process->worst_method) : NULL);
}

void info_processes_table(const struct stack_quality *quality, size_t most, bool with_total,
			  struct table *table)
{
	table_column(table, "pid", "pid", 0);
	table_column(table, "comm", "comm", COLUMN_NAME);
	table_column(table, "samples", "samples", 0);
	table_column(table, "complete", "complete", 0);
	table_column(table, NULL, "share", COLUMN_OPTIONAL);
	table_column(table, "max_frames", "deepest", 0);
	table_column(table, "last_method", "last method", COLUMN_LEFT | COLUMN_LAST_TO_GO);
	table_column(table, "worst_method", "worst method", COLUMN_LEFT);
	for (size_t i = 0; i < MIN(most, quality->processes.count); i++) {
		const struct process_quality *process = &quality->processes.items[i];
		int32_t pid = quality->catalog->threads.items[process->leader].pid;

		if (pid == PID_UNKNOWN)
			table_unknown(table);
		else
			table_signed(table, pid);
		table_text(table, thread_comm(quality->catalog, process->leader));
		add_quality(table, process);
	}
	if (with_total) {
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

void info_modules_table(const struct stack_quality *quality, size_t most, struct table *table)
{
	table_column(table, "samples", "samples", 0);
	table_column(table, "build_id", "build id", COLUMN_NAME);
	table_column(table, "path", "path", COLUMN_NAME);
	for (size_t i = 0; i < MIN(most, quality->binaries.count); i++) {
		table_count(table, quality->binaries.items[i].samples);
		add_binary(table, quality->catalog, quality->binaries.items[i].binary);
	}
}

void info_incomplete_table(const struct stack_quality *quality, size_t most, struct table *table)
{
	table_column(table, "samples", "incomplete", 0);
	table_column(table, "cause", "cause", COLUMN_LEFT);
	table_column(table, "build_id", NULL, 0);
	table_column(table, "path", "ending in", COLUMN_NAME);
	table_column(table, "remedy", NULL, 0);
	for (size_t i = 0; i < MIN(most, quality->incomplete.count); i++) {
		const struct binary_count *count = &quality->incomplete.items[i];

		table_count(table, count->samples);
		table_text(table, stack_end_name(count->cause));
		add_binary(table, quality->catalog, count->binary);
		table_text(table, stack_end_remedy(count->cause));
	}
}

const char *stack_end_remedy(enum stack_end end)
{
	static const char *const remedies[END_COUNT] = {
		[END_STACK_LIMIT] =
			"the stack is larger than the copy; raise --max-stack (in perf, the size after 'dwarf,')",
		[END_STACK_MISSING] =
			"the callers' part of the stack was not in memory, or lies elsewhere",
		[END_SHED] =
			"the buffers had no room for the stack; raise --buffer, or lower the rate",
		[END_NO_MAPPING] = "the address is in no known mapping, as in generated code",
		[END_NO_BINARY] =
			"the binary was not found; name its place with --debug-dir, --symfs or --substitute",
		[END_NO_CFI] =
			"the code has no unwind tables or frame pointers; install its debug file, or build with -fasynchronous-unwind-tables",
		[END_BAD_CFI] = "the binary's unwind tables are damaged; rebuild or reinstall it",
		[END_BAD_FRAME] = "the registers or the stack held no valid frame",
		[END_32_BIT] =
			"a 32-bit process keeps its counts and its PC, but its stack is not unwound; build for 64 bits",
		[END_DEPTH_LIMIT] = "the stack has more frames than the limit on stack depth",
	};

	return remedies[end] ? remedies[end] : "";
}
