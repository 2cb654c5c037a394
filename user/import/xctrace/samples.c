// SPDX-License-Identifier: GPL-2.0-or-later
/* Joins the rows that different tables have for one moment of one thread, and sends them on. */
#include <inttypes.h>

#include "import/xctrace/export.h"

struct sender {
	struct xc_export *export;
	struct sink *sink;
	struct map last_counts; /* by table and core */
	struct map named_processes;
	bool has_interval_counts;
	uint64_t restarts;
	uint64_t without_stack;
	size_t value_count;
	struct sample_value values[XC_SCHEMA_COUNT * (XC_MAX_ROW_COUNTERS + 1)];
};

static int compare_moments(const struct xc_row *a, const struct xc_row *b)
{
	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	if (a->thread != b->thread)
		return a->thread < b->thread ? -1 : 1;
	return a->core - b->core;
}

static int compare_rows(const void *left, const void *right)
{
	const struct xc_row *a = left, *b = right;
	int order = compare_moments(a, b);

	if (order || a->table != b->table)
		return order ? order : a->table - b->table;
	return (a->counts > b->counts) - (a->counts < b->counts);
}

static void sort_rows(struct xc_export *export)
{
	/* A lone table is nearly always in order already, and qsort() would need a second copy. */
	for (size_t i = 1; i < export->rows.count; i++) {
		if (export->rows.items[i - 1].time_ns > export->rows.items[i].time_ns ||
		    export->tables.count > 1) {
			vec_sort(&export->rows, compare_rows);
			return;
		}
	}
}

/* Two tables may both give the sample's time; it counts once. */
static void add_weight(struct sender *sender, uint32_t counter, uint64_t weight)
{
	for (size_t i = 0; i < sender->value_count; i++) {
		if (sender->values[i].counter == counter)
			return;
	}
	sender->values[sender->value_count++] = (struct sample_value){ counter, weight };
}

/* Every row of a core passes through here, whatever its process, before any filter sees it. */
static void add_deltas(struct sender *sender, const struct xc_table *table,
		       const struct xc_row *row)
{
	const uint64_t *counts = sender->export->counts.items;
	uint64_t key = pair_key(row->table, row->core);
	uint32_t last = map_get(&sender->last_counts, key);

	map_set(&sender->last_counts, key, row->counts);
	for (uint32_t i = 0; last && i < table->width; i++) {
		uint64_t now = counts[row->counts + i], before = counts[last + i];

		if (now >= before)
			sender->values[sender->value_count++] =
				(struct sample_value){ table->counters[i], now - before };
		else
			sender->restarts++;
	}
}

static void add_values(struct sender *sender, const struct xc_row *row)
{
	const struct xc_table *table = &sender->export->tables.items[row->table];

	if (table->weight)
		add_weight(sender, table->weight_counter, row->weight);
	if (!row->counts)
		return;
	if (table->place.schema == XC_CORE_COUNTERS) {
		if (row->core != CPU_UNKNOWN && !sender->has_interval_counts)
			add_deltas(sender, table, row);
		return;
	}
	for (uint32_t i = 0; i < table->width; i++)
		sender->values[sender->value_count++] =
			(struct sample_value){ table->counters[i],
					       sender->export->counts.items[row->counts + i] };
}

static int send_name(struct sender *sender, const struct event *sample, int32_t tid, uint32_t name,
		     struct error *err)
{
	struct event event = event_of(EVENT_RENAME);

	event.time_ns = sample->time_ns;
	event.pid = sample->pid;
	event.tid = tid;
	event.comm = name;
	return name && tid > 0 ? sink_take(sender->sink, &event, err) : 0;
}

/* A process has the name of the thread whose tid is its pid, which macOS lacks: make one up. */
static int announce(struct sender *sender, struct xc_thread *thread, const struct event *sample,
		    struct error *err)
{
	thread->announced = true;
	if (!map_get(&sender->named_processes, (uint32_t)thread->pid)) {
		map_set(&sender->named_processes, (uint32_t)thread->pid, 1);
		if (send_name(sender, sample, thread->pid, thread->process_name, err) < 0)
			return error_result(err);
	}
	return send_name(sender, sample, thread->tid, thread->name, err);
}

static int send_sample(struct sender *sender, const struct xc_row *row, uint32_t stack,
		       struct error *err)
{
	struct catalog *catalog = sender->export->catalog;
	struct xc_thread *thread = &sender->export->threads.items[row->thread];
	struct event event = event_of(EVENT_SAMPLE);

	event.time_ns = row->time_ns;
	event.cpu = row->core;
	event.pid = thread->pid;
	event.tid = thread->tid;
	event.stack.id = stack ? stack : catalog_named_stack(catalog, NAME_UNKNOWN);
	event.stack.last_method = event.stack.worst_method = stack ? METHOD_RECORDED : METHOD_NONE;
	if (stack &&
	    catalog->code.frames.items[code_leaf(&catalog->code, stack)].kind != FRAME_NAME)
		event.stack.pc =
			code_frame_address(&catalog->code, code_leaf(&catalog->code, stack));
	event.sample.values = sender->values;
	event.sample.value_count = sender->value_count;
	sender->without_stack += !stack;
	if (!thread->announced && announce(sender, thread, &event, err) < 0)
		return error_result(err);
	return sink_take(sender->sink, &event, err);
}

/* Send the sample that starts at row *@at, and step past its rows: at most one of each schema. */
static int send_joined(struct sender *sender, size_t *at, struct error *err)
{
	const struct xc_export *export = sender->export;
	const struct xc_row *first = &export->rows.items[*at], *by_schema[XC_SCHEMA_COUNT] = { 0 };
	uint32_t stack = 0;

	for (; *at < export->rows.count; ++*at) {
		const struct xc_row *row = &export->rows.items[*at];
		enum xc_schema schema = export->tables.items[row->table].place.schema;

		if (compare_moments(first, row) || by_schema[schema])
			break;
		by_schema[schema] = row;
	}
	sender->value_count = 0;
	for (enum xc_schema schema = 0; schema < XC_SCHEMA_COUNT; schema++) {
		if (by_schema[schema]) {
			add_values(sender, by_schema[schema]);
			stack = stack ? stack : by_schema[schema]->stack;
		}
	}
	return send_sample(sender, first, stack, err);
}

static void warn_of_gaps(const struct sender *sender)
{
	struct catalog *catalog = sender->export->catalog;

	if (sender->restarts)
		catalog_warn(
			catalog,
			"a core's counter went backwards %" PRIu64
			" time%s; what it counted just before is unknown, so totals are lower bounds",
			sender->restarts, sender->restarts == 1 ? "" : "s");
	if (sender->without_stack && sender->without_stack == sender->export->rows.count)
		catalog_warn(
			catalog,
			"no row has a stack; export the time-sample table too, and add it with another -i");
}

int xc_send_samples(struct xc_export *export, struct sink *sink, struct error *err)
{
	struct sender sender = { .export = export, .sink = sink };
	int result = 0;

	/* Instruments derives those from the cumulative counts, and also knows of the switches. */
	vec_for_each(table, &export->tables)
		sender.has_interval_counts |=
			table->place.schema == XC_COUNTERS_PROFILE && table->width;
	sort_rows(export);
	for (size_t at = 0; at < export->rows.count && result >= 0;)
		result = send_joined(&sender, &at, err);
	warn_of_gaps(&sender);
	map_fini(&sender.last_counts);
	map_fini(&sender.named_processes);
	return result;
}
