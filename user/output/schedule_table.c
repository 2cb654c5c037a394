// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/schedule_table.h"

#include "util/alloc.h"
#include "util/scope.h"

/* The table being filled, and which classes of migration it has to show. */
struct schedule_sheet {
	const struct schedule *schedule;
	struct table *table;
	bool has_classes;
	bool class_seen[MIGRATION_CLASS_COUNT];
};

static void add_key_columns(struct table *table, enum schedule_key key)
{
	if (key == SCHEDULE_BY_THREAD) {
		table_column(table, "tid", "tid", 0);
		table_column(table, "pid", NULL, 0);
		table_column(table, "comm", "thread", COLUMN_LEFT | COLUMN_NAME);
	} else if (key == SCHEDULE_BY_PROCESS) {
		table_column(table, "pid", "pid", 0);
		table_column(table, "comm", "process", COLUMN_LEFT | COLUMN_NAME);
	} else if (key == SCHEDULE_BY_DOMAIN) {
		table_column(table, "domain", "domain", COLUMN_LEFT | COLUMN_NAME);
	} else {
		table_column(table, "cpu", "cpu", 0);
	}
}

/* A terminal omits the columns that would be blank throughout; CSV and JSON keep them. */
static void add_columns(const struct schedule_sheet *sheet)
{
	static const char *const class_titles[MIGRATION_CLASS_COUNT] = {
		[MIGRATION_SMT] = "smt",
		[MIGRATION_CACHE] = "cache",
		[MIGRATION_NODE] = "node",
		[MIGRATION_REMOTE] = "remote",
	};
	const struct schedule *schedule = sheet->schedule;
	bool wakeups = schedule->has_wakeups;
	struct table *table = sheet->table;

	add_key_columns(table, schedule->key);
	table_column(table, "runs", "runs", 0);
	table_column(table, "run_ns", "run", 0);
	table_column(table, "wait_ns", "wait", 0);
	table_column(table, "blocked_ns", "blocked", 0);
	if (schedule->key == SCHEDULE_BY_CPU) {
		table_column(table, "idle_ns", "idle", COLUMN_LAST_TO_GO);
		table_column(table, "other_ns", "other", COLUMN_OPTIONAL);
	}
	table_column(table, "wakeups", NULL, 0);
	table_column(table, "latency_median_ns", wakeups ? "wake p50" : NULL, COLUMN_OPTIONAL);
	table_column(table, "latency_p99_ns", wakeups ? "wake p99" : NULL, COLUMN_LAST_TO_GO);
	table_column(table, "latency_max_ns", wakeups ? "wake max" : NULL, COLUMN_OPTIONAL);
	table_column(table, "voluntary", "voluntary", COLUMN_OPTIONAL);
	table_column(table, "forced", "forced", COLUMN_OPTIONAL);
	table_column(table, "migrations", "migrations", 0);
	for (enum migration_class kind = MIGRATION_SMT; kind < MIGRATION_CLASS_COUNT; kind++) {
		auto_free char *key = alloc_printf("migrations_%s", migration_class_name(kind));

		table_column(table, key, sheet->class_seen[kind] ? class_titles[kind] : NULL,
			     COLUMN_OPTIONAL);
	}
}

static void add_time_if(struct table *table, bool known, uint64_t ns)
{
	if (known)
		table_duration(table, ns);
	else
		table_unknown(table);
}

/* Thread 0 has no ids, and goes by @other_name. */
static void add_thread(struct table *table, const struct schedule *schedule, uint32_t id,
		       uint32_t other_name)
{
	const struct thread *threads = schedule->catalog->threads.items;
	bool by_thread = schedule->key == SCHEDULE_BY_THREAD;
	uint32_t comm = threads[by_thread ? id : threads[id].leader].comm ?: threads[id].comm;

	if (by_thread)
		table_signed(table, MAX(threads[id].tid, -1), -1);
	table_signed(table, MAX(threads[id].pid, -1), -1);
	table_text(table, catalog_name(schedule->catalog, other_name ?: comm));
}

static void add_keys(struct table *table, const struct schedule *schedule,
		     const struct schedule_row *row)
{
	if (schedule->key <= SCHEDULE_BY_PROCESS) {
		add_thread(table, schedule, row->thread, 0);
	} else if (schedule->key == SCHEDULE_BY_DOMAIN) {
		table_text(table, catalog_name(schedule->catalog, row->domain));
	} else {
		table_signed(table, row->cpu, CPU_UNKNOWN);
	}
}

static void add_row(const struct schedule_sheet *sheet, const struct schedule_row *row)
{
	static const unsigned int percents[] = { 50, 99, 100 };
	const struct schedule *schedule = sheet->schedule;
	struct table *table = sheet->table;
	uint64_t migrations = 0;

	add_keys(table, schedule, row);
	table_count(table, row->runs);
	table_duration(table, row->time_ns[SLICE_RUN]);
	add_time_if(table, schedule->has_reasons, row->time_ns[SLICE_WAIT]);
	add_time_if(table, schedule->has_reasons, row->time_ns[SLICE_BLOCKED]);
	if (schedule->key == SCHEDULE_BY_CPU) {
		add_time_if(table, schedule->has_idle, row->idle_ns);
		add_time_if(table, schedule->has_idle, row->other_ns);
	}
	table_count_if(table, schedule->has_wakeups, row->latencies.count);
	for (size_t i = 0; i < ARRAY_SIZE(percents); i++)
		add_time_if(table, schedule->has_wakeups && row->latencies.count,
			    histogram_percentile(&row->latencies, percents[i]));
	table_count_if(table, schedule->has_reasons, row->voluntary);
	table_count_if(table, schedule->has_reasons, row->forced);
	for (enum migration_class kind = 0; kind < MIGRATION_CLASS_COUNT; kind++)
		migrations += row->migrations[kind];
	table_count_if(table, schedule->has_cpus, migrations);
	for (enum migration_class kind = MIGRATION_SMT; kind < MIGRATION_CLASS_COUNT; kind++)
		table_count_if(table, sheet->has_classes, row->migrations[kind]);
}

static void write_json(const struct table *table, const char *tsc_hz, FILE *out)
{
	struct json json = json_begin_document(out);

	if (tsc_hz)
		json_u64(&json, FACT_TSC_HZ, strtoull(tsc_hz, NULL, 10));
	table_write_json(table, "rows", &json);
	json_end_object(&json);
}

void schedule_fill(const struct schedule *schedule, struct table *table)
{
	struct schedule_sheet sheet = { .schedule = schedule, .table = table };

	vec_for_each(cpu, &schedule->catalog->cpus)
		sheet.has_classes |= cpu->described && schedule->has_cpus;
	vec_for_each(row, &schedule->rows) {
		for (enum migration_class kind = 0; kind < MIGRATION_CLASS_COUNT; kind++)
			sheet.class_seen[kind] |= row->migrations[kind] != 0;
	}
	add_columns(&sheet);
	vec_for_each(row, &schedule->rows)
		add_row(&sheet, row);
}

void schedule_fill_wakers(const struct schedule *schedule, struct table *table)
{
	bool by_thread = schedule->key == SCHEDULE_BY_THREAD;

	add_key_columns(table, schedule->key);
	if (by_thread)
		table_column(table, "waker_tid", "waker", 0);
	table_column(table, "waker_pid", by_thread ? NULL : "waker", 0);
	table_column(table, "waker_comm", "woken by", COLUMN_NAME);
	table_column(table, "wakeups", "wake-ups", 0);
	table_column(table, "blocked_ns", "blocked", 0);
	vec_for_each(row, &schedule->wakers) {
		add_thread(table, schedule, row->thread, 0);
		add_thread(table, schedule, row->waker, row->interrupt);
		table_count(table, row->wakeups);
		table_duration(table, row->blocked_ns);
	}
}

void schedule_write(const struct schedule *schedule, struct table *table, uint64_t top,
		    enum table_format format, const struct terminal *terminal)
{
	size_t rows = table->cells.count / table->columns.count,
	       shown = top ? MIN(top, rows) : rows;
	const char *tsc_hz = facts_get(&schedule->catalog->facts, FACT_TSC_HZ);

	table_keep_rows(table, shown);
	if (format == FORMAT_JSON)
		write_json(table, tsc_hz, terminal->file);
	else
		table_write(table, format, terminal);
	if (format == FORMAT_TABLE && shown < rows)
		text_paragraph(terminal, "%zu of %zu rows; --top 0 shows all.", shown, rows);
	if (format == FORMAT_TABLE && tsc_hz)
		text_paragraph(terminal, "Times are for a TSC of %g GHz.",
			       strtod(tsc_hz, NULL) / 1e9);
}
