// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/dump.h"

#include <inttypes.h>

#include "output/text.h"

/* Each field is " key=value" in text, and a member in JSON. Text leaves an unknown one out. */

static void field_text(struct dump *dump, const char *key, const char *text)
{
	if (dump->as_json) {
		json_string(&dump->json, key, text);
	} else if (text) {
		fprintf(dump->out, " %s=", key);
		text_write(dump->out, text);
	}
}

static void field_string(struct dump *dump, const char *key, uint32_t string)
{
	field_text(dump, key, catalog_name(dump->catalog, string));
}

static void field_count(struct dump *dump, const char *key, uint64_t count)
{
	if (dump->as_json) {
		json_u64(&dump->json, key, count);
		return;
	}
	putc(' ', dump->out);
	text_write(dump->out, key);
	fprintf(dump->out, "=%" PRIu64, count);
}

/* A pid, a tid or a CPU. */
static void field_id(struct dump *dump, const char *key, int32_t id)
{
	if (id != -1)
		field_count(dump, key, (uint32_t)id);
	else if (dump->as_json)
		json_null(&dump->json, key);
}

static void field_address(struct dump *dump, const char *key, bool known, uint64_t address)
{
	char text[24];

	snprintf(text, sizeof(text), "0x%" PRIx64, address);
	field_text(dump, key, known ? text : NULL);
}

static void begin_text_line(struct dump *dump, const struct event *event, const char *type)
{
	uint64_t time_ns = event->time_ns, start_ns = catalog_last_run(dump->catalog)->start_ns;
	char time[32] = "-", since[32] = "-", cpu[16] = "-";
	const char *domain =
		event->tags.domain ? catalog_text(dump->catalog, event->tags.domain) : "-";
	size_t used;

	if (time_ns != TIME_UNKNOWN) {
		snprintf(time, sizeof(time), "%llu.%09llu", time_ns / NS_PER_SECOND,
			 time_ns % NS_PER_SECOND);
		snprintf(since, sizeof(since), "+%.6f",
			 (double)(time_ns - MIN(start_ns, time_ns)) / NS_PER_SECOND);
	}
	if (event->cpu != CPU_UNKNOWN)
		snprintf(cpu, sizeof(cpu), "%d", event->cpu);
	fprintf(dump->out, "%16s %10s cpu=%-3s domain=", time, since, cpu);
	used = text_write_within(dump->out, domain, SIZE_MAX);
	fprintf(dump->out, "%*s ", 5 - (int)MIN(used, 5), "");
	text_write(dump->out, type);
}

static void begin_line(struct dump *dump, const struct event *event, const char *type)
{
	if (!dump->as_json) {
		begin_text_line(dump, event, type);
		return;
	}
	json_begin_object(&dump->json, NULL);
	json_u64_if(&dump->json, "time_ns", event->time_ns != TIME_UNKNOWN, event->time_ns);
	field_id(dump, "cpu", event->cpu);
	field_string(dump, "domain", event->tags.domain);
	json_string(&dump->json, "type", type);
}

static void end_line(struct dump *dump)
{
	if (dump->as_json)
		json_end_object(&dump->json);
	else
		putc('\n', dump->out);
}

/* A reading shows as its window: what the CPU counted since its last one. */
static void write_values(struct dump *dump, const struct event *event)
{
	const struct catalog *catalog = dump->catalog;
	const struct run *run = catalog_last_run(catalog);

	if (dump->as_json)
		json_begin_object(&dump->json, "values");
	for (uint32_t slot = 0; event->reading && slot < run->slot_count; slot++)
		field_count(dump, catalog_counter_name(catalog, run->slot_counters[slot]),
			    event->reading[slot] -
				    sparse_slot(&dump->cpus, event->cpu)->values[slot]);
	for (uint32_t i = 0; !event->reading && i < event->sample.value_count; i++)
		field_count(dump, catalog_counter_name(catalog, event->sample.values[i].counter),
			    event->sample.values[i].value);
	if (dump->as_json)
		json_end_object(&dump->json);
}

/* Where the function of the same index in "frames" is. Inlined ones share their holder's place. */
static void write_json_place(struct dump *dump, uint32_t frame, bool is_inlined)
{
	const struct code *code = &dump->catalog->code;
	const struct frame *place = &code->frames.items[frame];

	json_begin_object(&dump->json, NULL);
	field_address(dump, "address", place->kind != FRAME_NAME, code_frame_address(code, frame));
	field_string(dump, "binary", code->binaries.items[place->binary].path);
	json_bool(&dump->json, "inlined", is_inlined);
	json_end_object(&dump->json);
}

static void write_text_place(struct dump *dump, uint32_t frame, bool is_inlined)
{
	const struct code *code = &dump->catalog->code;
	const struct frame *place = &code->frames.items[frame];
	bool has_address = place->kind != FRAME_NAME;

	if (!has_address && !place->binary)
		return;
	fputs(is_inlined ? " (inlined at " : " (", dump->out);
	if (has_address)
		fprintf(dump->out, "0x%" PRIx64 "%s", code_frame_address(code, frame),
			place->binary ? " in " : "");
	text_write(dump->out, code_text(code, code->binaries.items[place->binary].path));
	putc(')', dump->out);
}

/* In JSON it is called once for the names, and again for the @places. */
static void write_frames(struct dump *dump, uint32_t stack, bool places)
{
	const struct code *code = &dump->catalog->code;
	const char *separator = " frames=";

	if (dump->as_json)
		json_begin_array(&dump->json, places ? "addresses" : "frames");
	for (; stack; stack = code->stacks.items[stack].parent) {
		uint32_t frame = code_leaf(code, stack);
		const uint32_t *chain;
		size_t count = functions_at(dump->functions, frame, &chain);

		for (size_t i = 0; i < count; i++, separator = " <- ") {
			const char *name = function_name(dump->functions, chain[i]);

			if (!dump->as_json) {
				fputs(separator, dump->out);
				text_write(dump->out, name);
			} else if (!places) {
				json_string(&dump->json, NULL, name);
			}
			if (places)
				(dump->as_json ? write_json_place :
						 write_text_place)(dump, frame, i + 1 < count);
		}
	}
	if (dump->as_json)
		json_end_array(&dump->json);
}

static void write_stack(struct dump *dump, const struct call_stack *stack)
{
	uint32_t shown = code_filter_stack(&dump->code_filter, stack->id);

	field_address(dump, "pc", stack->pc, stack->pc);
	field_address(dump, "sp", stack->sp, stack->sp);
	field_text(dump, "stack", stack->end ? stack_end_name(stack->end) : NULL);
	if (dump->as_json && dump->has_addresses)
		write_frames(dump, shown, false);
	write_frames(dump, shown, dump->has_addresses);
}

static const char *role_name(enum role role)
{
	return role == ROLE_TARGET ? "target" : role == ROLE_IDLE ? "idle" : "other";
}

static void write_switch(struct dump *dump, const struct event *event)
{
	static const char *const reasons[] = { NULL, "preempted", "blocked", "dead" };

	field_text(dump, "reason", reasons[event->context_switch.reason]);
	field_id(dump, "next_pid", event->context_switch.next_pid);
	field_id(dump, "next_tid", event->context_switch.next_tid);
	field_text(dump, "next_comm", thread_comm(dump->catalog, event->tags.next_thread));
	if (event->reading)
		field_text(dump, "next_role", role_name(event->context_switch.next_role));
}

static void write_mapping(struct dump *dump, const struct mapping *map)
{
	const struct binary *binary = &dump->catalog->code.binaries.items[map->binary];
	char id[BUILD_ID_TEXT_SIZE];

	field_address(dump, "start", true, map->start);
	field_address(dump, "end", true, map->end);
	field_address(dump, "offset", true, map->file_offset);
	field_text(dump, "build_id",
		   binary->build_id.size ? build_id_text(&binary->build_id, id) : NULL);
	field_string(dump, "path", binary->path);
}

static void write_tally(struct dump *dump, const struct event *event)
{
	const struct code *code = &dump->catalog->code;
	uint64_t sums[2] = { 0 };

	for (uint32_t i = 0; i < event->tally.count; i++) {
		struct block_count count = event->tally.blocks[i];

		sums[code_frame_in_kernel(code, code_leaf(code, count.block))] +=
			count.executions * code->stacks.items[count.block].depth;
	}
	field_string(dump, "region", event->tally.region);
	field_count(dump, "blocks", event->tally.count);
	field_count(dump, EXECUTED_USER_COUNTER, sums[0]);
	field_count(dump, EXECUTED_KERNEL_COUNTER, sums[1]);
}

static void write_meter(struct dump *dump, const struct meter_reading *reading)
{
	field_text(dump, "event", dump->catalog->meters.items[reading->index].name);
	field_count(dump, "count", reading->count);
	field_count(dump, "measured_ns", reading->measured_ns);
	if (reading->flags & METER_STOPPED)
		field_text(dump, "state", "stopped");
}

static void write_wait(struct dump *dump, const struct wait *wait)
{
	if (wait->reason) {
		field_text(dump, "reason", wait_reason_name(wait->reason));
		field_string(dump, "context", wait->context);
	}
	field_address(dump, "lock", wait->lock, wait->lock);
	field_string(dump, "lock_name", wait->lock_name);
}

static void write_overhead(struct dump *dump, const uint64_t *overhead)
{
	const struct run *run = catalog_last_run(dump->catalog);

	field_count(dump, "readings", OVERHEAD_BORDERS);
	for (uint32_t slot = 0; slot < run->slot_count; slot++)
		field_count(dump, catalog_counter_name(dump->catalog, run->slot_counters[slot]),
			    overhead[slot]);
}

static void write_details(struct dump *dump, const struct event *event)
{
	static const char *const causes[READING_CAUSE_COUNT] = {
		[READING_START] = "start",	     [READING_STOP] = "stop",
		[READING_REQUESTED] = "requested",   [READING_CPU_OFFLINE] = "cpu-offline",
		[READING_CPU_ONLINE] = "cpu-online", [READING_AFTER_LOSS] = "after-loss",
		[READING_PAUSE] = "pause",	     [READING_RESUME] = "resume",
	};
	const struct run *run = catalog_last_run(dump->catalog);

	switch (event->type) {
	case EVENT_SAMPLE:
		if (event->reading)
			field_text(dump, "trigger",
				   catalog_counter_name(
					   dump->catalog,
					   run->slot_counters[event->sample.trigger_slot]));
		if (event->tags.region)
			field_string(dump, "region", event->tags.region);
		if (event->tags.context)
			field_string(dump, "context", event->tags.context);
		break;
	case EVENT_CONTEXT:
		field_string(dump, "from", event->tags.context);
		field_string(dump, "context", event->context.name);
		field_count(dump, "entries", event->context.entries);
		break;
	case EVENT_OVERHEAD:
		write_overhead(dump, event->overhead);
		break;
	case EVENT_WAKER:
		field_string(dump, "context", event->interrupt);
		break;
	case EVENT_WAIT:
	case EVENT_CONTEND:
	case EVENT_ACQUIRE:
		write_wait(dump, &event->wait);
		break;
	case EVENT_READING:
		field_text(dump, "cause", causes[event->cause]);
		break;
	case EVENT_SWITCH:
		write_switch(dump, event);
		break;
	case EVENT_CURRENT:
		field_text(dump, "role", role_name(event->role));
		break;
	case EVENT_REGION:
		field_string(dump, "region", event->region.name);
		break;
	case EVENT_MAP:
	case EVENT_KERNEL_SYMBOL:
		write_mapping(dump, &event->map);
		break;
	case EVENT_FORK:
		field_id(dump, "parent_pid", event->fork.parent_pid);
		field_id(dump, "parent_tid", event->fork.parent_tid);
		break;
	case EVENT_EXEC:
		field_text(dump, "new_comm", thread_comm(dump->catalog, event->tags.next_thread));
		break;
	case EVENT_TURN:
		field_count(dump, "set", event->set);
		break;
	case EVENT_STROBE:
		field_text(dump, "window", event->is_blank ? "blank" : "short");
		break;
	case EVENT_METER:
		write_meter(dump, &event->meter);
		break;
	case EVENT_TALLY:
		write_tally(dump, event);
		break;
	case EVENT_LOSS:
		field_count(dump, "records", event->lost_records);
		break;
	default:
		break;
	}
}

static void write_thread(struct dump *dump, int32_t pid, int32_t tid, uint32_t thread)
{
	field_id(dump, "pid", pid);
	field_id(dump, "tid", tid);
	field_text(dump, "comm", thread_comm(dump->catalog, thread));
}

static void write_named(struct dump *dump, const struct event *event)
{
	const char *detail = event->named.detail ? event->named.detail : "";

	begin_line(dump, event, dump->as_json ? event_type_name(EVENT_NAMED) : event->named.name);
	write_thread(dump, event->pid, event->tid, event->tags.thread);
	if (dump->as_json) {
		json_string(&dump->json, "name", event->named.name);
		json_string(&dump->json, "detail", detail);
	} else if (*detail) {
		putc(' ', dump->out);
		text_write(dump->out, detail);
	}
	end_line(dump);
}

static void write_event(struct dump *dump, const struct event *event)
{
	begin_line(dump, event, event_type_name(event->type));
	write_thread(dump, event->pid, event->tid, event->tags.thread);
	write_details(dump, event);
	if (event->reading || event->type == EVENT_SAMPLE)
		write_values(dump, event);
	if (event->stack.id)
		write_stack(dump, &event->stack);
	end_line(dump);
	if (event->tags.migrated_from == CPU_UNKNOWN)
		return;
	begin_line(dump, event, "migration");
	write_thread(dump, event->context_switch.next_pid, event->context_switch.next_tid,
		     event->tags.next_thread);
	field_id(dump, "from", event->tags.migrated_from);
	field_id(dump, "to", event->cpu);
	field_text(dump, "class",
		   migration_class_name(catalog_migration(dump->catalog, event->tags.migrated_from,
							  event->cpu)));
	end_line(dump);
}

static void write_run_mark(struct dump *dump, const struct event *event)
{
	const struct run *run = catalog_last_run(dump->catalog);
	struct event mark = *event;

	sparse_clear(&dump->cpus);
	dump->last_cpu = CPU_UNKNOWN;
	/* An import is always one run, so its start and end are not worth a line. */
	if (!run->slot_count)
		return;
	mark.time_ns = event->type == EVENT_RUN_BEGIN ? run->start_ns : run->end_ns;
	begin_line(dump, &mark, event_type_name(event->type));
	field_count(dump, "run", dump->catalog->runs.count);
	if (event->type == EVENT_RUN_END && run->has_exit_status)
		field_id(dump, "exit_status", run->exit_status);
	end_line(dump);
}

/* A switch concerns the thread that arrives as much as the one that leaves. */
static bool is_shown(const struct dump *dump, const struct event *event)
{
	struct filter_subject next = { event->tags.next_thread,
				       event->cpu,
				       event->tags.domain,
				       dump->catalog->threads.items[event->tags.next_thread].region,
				       event->time_ns,
				       .context = 0 };

	return event->tags.selected ||
	       (event->tags.next_thread && filter_selects(dump->filter, &next));
}

static bool is_in_selected_code(struct dump *dump, const struct event *event)
{
	struct code_filter *filter = &dump->code_filter;

	return code_filter_selects(filter, code_filter_stack(filter, event->stack.id));
}

static void write_cpu_change(struct dump *dump, const struct event *event)
{
	if (event->cpu == dump->last_cpu || event->cpu == CPU_UNKNOWN ||
	    !catalog_has_readings(dump->catalog))
		return;
	begin_line(dump, event, "cpu-change");
	field_id(dump, "from", dump->last_cpu);
	field_id(dump, "to", event->cpu);
	end_line(dump);
	dump->last_cpu = event->cpu;
}

static int take(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct dump *dump = container_of(sink, struct dump, sink);

	for_each_event(event, events, count) {
		if (event->type == EVENT_RUN_BEGIN || event->type == EVENT_RUN_END) {
			write_run_mark(dump, event);
		} else if (!event->implied && is_shown(dump, event) &&
			   is_in_selected_code(dump, event)) {
			write_cpu_change(dump, event);
			if (event->type == EVENT_NAMED)
				write_named(dump, event);
			else
				write_event(dump, event);
		}
		if (event->reading)
			memcpy(sparse_slot(&dump->cpus, event->cpu)->values, event->reading,
			       catalog_last_run(dump->catalog)->slot_count * sizeof(uint64_t));
	}
	return ferror(dump->out) ? fail(err, errno, "cannot write the events: %m") : 0;
}

void dump_init(struct dump *dump, struct functions *functions, const struct filter *filter,
	       bool as_json, FILE *out)
{
	*dump = (struct dump){ .sink.take = take,
			       .catalog = functions->catalog,
			       .functions = functions,
			       .filter = filter,
			       .out = out,
			       .as_json = as_json };
	code_filter_init(&dump->code_filter, filter, functions);
	if (as_json) {
		dump->json = json_begin_document(out);
		json_begin_array(&dump->json, "events");
	}
}

void dump_fini(struct dump *dump)
{
	if (dump->as_json) {
		json_end_array(&dump->json);
		json_end_object(&dump->json);
	}
	sparse_fini(&dump->cpus);
	code_filter_fini(&dump->code_filter);
}
