// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/xctrace/tables.h"

#include <inttypes.h>

enum xc_schema xc_schema_named(const char *name)
{
	static const char *const names[XC_SCHEMA_COUNT] = {
		[XC_TIME_PROFILE] = "time-profile",
		[XC_CPU_PROFILE] = "cpu-profile",
		[XC_COUNTERS_PROFILE] = "counters-profile",
		[XC_TIME_SAMPLE] = "time-sample",
		[XC_CORE_COUNTERS] = "kdebug-counters-with-time-sample",
	};
	enum xc_schema schema = 0;

	while (schema < XC_SCHEMA_COUNT && strcmp(name, names[schema]) != 0)
		schema++;
	return schema;
}

void xc_tables_init(struct xc_tables *tables, struct catalog *catalog)
{
	*tables = (struct xc_tables){ .catalog = catalog };
	vec_push(&tables->threads, (struct xc_thread){ .pid = PID_UNKNOWN, .tid = PID_UNKNOWN });
	vec_extend(&tables->counts, 1);
}

void xc_tables_fini(struct xc_tables *tables)
{
	vec_fini(&tables->list);
	xc_rows_fini(&tables->rows);
	vec_fini(&tables->counts);
	vec_fini(&tables->threads);
	map_fini(&tables->thread_ids);
}

uint32_t xc_tables_thread(struct xc_tables *tables, struct xc_thread thread)
{
	uint64_t key = pair_key(thread.pid, thread.tid);
	uint32_t known = map_get(&tables->thread_ids, key);

	if (known)
		return known;
	/* As on Linux, a thread without a name of its own has the program's. */
	if (!thread.name || !strcmp(catalog_text(tables->catalog, thread.name), "Main Thread"))
		thread.name = thread.process_name;
	map_set(&tables->thread_ids, key, tables->threads.count);
	vec_push(&tables->threads, thread);
	return tables->threads.count - 1;
}

struct sender {
	struct xc_tables *tables;
	struct sink *sink;
	struct map last_counts; /* by table and core */
	struct map named_processes;
	bool has_interval_counts;
	uint64_t restarts;
	uint64_t without_stack;
	size_t value_count;
	struct sample_value values[XC_SCHEMA_COUNT * (XC_MAX_ROW_COUNTERS + 1)];
};

/* Two tables may both give the sample's time; it counts once. */
static void add_weight(struct sender *sender, uint32_t counter, uint64_t weight)
{
	for (size_t i = 0; i < sender->value_count; i++) {
		if (sender->values[i].counter == counter)
			return;
	}
	sender->values[sender->value_count++] = (struct sample_value){ counter, weight };
}

/* Turn a core's cumulative counts into differences, before a filter can drop any of its rows. */
static void add_deltas(struct sender *sender, const struct xc_table *table,
		       const struct xc_row *row)
{
	const uint64_t *counts = sender->tables->counts.items;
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
	const struct xc_table *table = &sender->tables->list.items[row->table];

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
					       sender->tables->counts.items[row->counts + i] };
}

static int send_name(struct sender *sender, const struct event *sample, int32_t tid, uint32_t name,
		     struct error *err)
{
	struct event event = event_of(EVENT_RENAME);

	event.time_ns = sample->time_ns;
	event.pid = sample->pid;
	event.tid = tid;
	event.comm = name;
	return name && tid > 0 ? sink_take(sender->sink, &event, 1, err) : 0;
}

/* The tagger names a process after the thread whose tid is its pid. macOS has none: make it up. */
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
	struct catalog *catalog = sender->tables->catalog;
	struct xc_thread *thread = &sender->tables->threads.items[row->thread];
	struct event event = event_of(EVENT_SAMPLE);

	event.time_ns = row->time_ns;
	event.cpu = row->core;
	event.pid = thread->pid;
	event.tid = thread->tid;
	event.stack.id = stack ? stack : code_named_stack(&catalog->code, NAME_UNKNOWN);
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
	return sink_take(sender->sink, &event, 1, err);
}

/* Send the earliest sample, and drop its rows: at most one of each schema. */
static int send_joined(struct sender *sender, struct error *err)
{
	struct xc_tables *tables = sender->tables;
	struct xc_row first = *xc_rows_first(&tables->rows), by_schema[XC_SCHEMA_COUNT];
	bool has_schema[XC_SCHEMA_COUNT] = { 0 };
	const struct xc_row *row;
	uint32_t stack = 0;

	while ((row = xc_rows_first(&tables->rows))) {
		enum xc_schema schema = tables->list.items[row->table].place.schema;

		if (xc_compare_moments(&first, row) || has_schema[schema])
			break;
		by_schema[schema] = *row;
		has_schema[schema] = true;
		if (xc_rows_drop_first(&tables->rows, err) < 0)
			return error_result(err);
	}
	sender->value_count = 0;
	for (enum xc_schema schema = 0; schema < XC_SCHEMA_COUNT; schema++) {
		if (has_schema[schema]) {
			add_values(sender, &by_schema[schema]);
			stack = stack ? stack : by_schema[schema].stack;
		}
	}
	return send_sample(sender, &first, stack, err);
}

static void warn_of_gaps(const struct sender *sender)
{
	struct catalog *catalog = sender->tables->catalog;

	if (sender->restarts)
		warnings_add(
			&catalog->warnings,
			"a core's counter went backwards %" PRIu64
			" time%s; what it counted just before is unknown, so totals are lower bounds",
			sender->restarts, sender->restarts == 1 ? "" : "s");
	if (sender->without_stack && sender->without_stack == sender->tables->rows.count)
		warnings_add(
			&catalog->warnings,
			"no row has a stack; export the time-sample table too, and add it with another -i");
}

int xc_tables_send(struct xc_tables *tables, struct sink *sink, struct error *err)
{
	struct sender sender = { .tables = tables, .sink = sink };
	int result = xc_rows_sort(&tables->rows, err);

	/* Prefer counters-profile to cumulative counts, as it allows for context switches. */
	vec_for_each(table, &tables->list)
		sender.has_interval_counts |=
			table->place.schema == XC_COUNTERS_PROFILE && table->width;
	while (result >= 0 && xc_rows_first(&tables->rows))
		result = send_joined(&sender, err);
	warn_of_gaps(&sender);
	map_fini(&sender.last_counts);
	map_fini(&sender.named_processes);
	return result;
}
