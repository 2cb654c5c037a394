// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/stack_quality.h"

/* The outermost frame of @stack that is code, as a stack; @stack itself if it has none. */
static uint32_t outer_stack(struct stack_quality *quality, uint32_t stack)
{
	const struct code *code = &quality->catalog->code;

	/* A parent's id is the smaller, so one pass upwards serves every stack. */
	while (quality->outer_stacks.count <= stack) {
		uint32_t id = quality->outer_stacks.count, parent = code->stacks.items[id].parent;
		bool is_outermost = !parent || code_leaf(code, parent) == quality->truncated_frame;
		uint32_t outer = is_outermost ? id : quality->outer_stacks.items[parent];

		vec_push(&quality->outer_stacks, outer);
	}
	return quality->outer_stacks.items[stack];
}

static void add_to_process(struct process_quality *sum, const struct process_quality *part)
{
	sum->samples += part->samples;
	sum->judged += part->judged;
	sum->complete += part->complete;
	sum->max_frames = MAX(sum->max_frames, part->max_frames);
	sum->last_method = part->last_method ? part->last_method : sum->last_method;
	sum->worst_method = unwind_method_worse(sum->worst_method, part->worst_method);
}

static void count_incomplete(struct stack_quality *quality, const struct call_stack *stack)
{
	const struct code *code = &quality->catalog->code;
	uint32_t binary =
		code->frames.items[code_leaf(code, outer_stack(quality, stack->id))].binary;
	uint32_t index = map_number(&quality->incomplete_ids, pair_key(binary, stack->end)) - 1;
	struct binary_count *count = vec_slot(&quality->incomplete, index);

	*count = (struct binary_count){ binary, stack->end, count->samples + 1 };
}

static void count_sample(struct stack_quality *quality, const struct event *event)
{
	const struct code *code = &quality->catalog->code;
	const struct call_stack *stack = &event->stack;
	uint32_t outer = outer_stack(quality, stack->id);
	uint32_t binary = code->frames.items[code_leaf(code, stack->id)].binary;
	uint32_t leader = quality->catalog->threads.items[event->tags.thread].leader;
	uint32_t process = map_number(&quality->process_ids, leader) - 1;
	struct process_quality sample = {
		.samples = 1,
		.judged = stack->end != END_UNKNOWN,
		.complete = stack->end == END_COMPLETE,
		.max_frames =
			code->stacks.items[stack->id].depth - (code->stacks.items[outer].depth > 1),
		.last_method = stack->last_method,
		.worst_method = stack->worst_method,
	};

	vec_slot(&quality->processes, process)->leader = leader;
	add_to_process(&quality->processes.items[process], &sample);
	add_to_process(&quality->total, &sample);
	vec_slot(&quality->binaries, binary)->samples++;
	quality->trusting += stack->worst_method == METHOD_TRUSTED_FP;
}

static int take(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct stack_quality *quality = container_of(sink, struct stack_quality, sink);

	for_each_event(event, events, count) {
		if (!event->tags.selected)
			continue;
		/* Some inputs record leaving and arriving apart; the arrival then finds the CPU empty. */
		quality->switches +=
			event->type == EVENT_SWITCH &&
			(event->reading ||
			 (event->tags.running && event->tags.running != event->tags.next_thread));
		/* Only the first trigger's overflows count as samples, as in every view. */
		if (event->type == EVENT_SAMPLE && !(event->reading && event->sample.trigger_slot))
			count_sample(quality, event);
		/* But every stack counts here: a further trigger's, and that of a thread that blocks. */
		if (event->stack.end != END_UNKNOWN && event->stack.end != END_COMPLETE)
			count_incomplete(quality, &event->stack);
	}
	return sink_take(accounting_sink(quality->accounting), events, count, err);
}

void stack_quality_init(struct stack_quality *quality, struct catalog *catalog,
			const struct filter *filter)
{
	*quality = (struct stack_quality){ .sink.take = take, .catalog = catalog };
	quality->accounting = accounting_new(catalog, filter, &(struct accounting_client){ 0 });
	quality->truncated_frame =
		code_named_frame(&catalog->code, 0, catalog_string(catalog, NAME_TRUNCATED));
}

static int compare_processes(const void *left, const void *right)
{
	const struct process_quality *a = left, *b = right;

	return ORDER(b->samples, a->samples) ?: ORDER(a->leader, b->leader);
}

static int compare_binaries(const void *left, const void *right)
{
	const struct binary_count *a = left, *b = right;
	int order = ORDER(b->samples, a->samples) ?: ORDER(a->binary, b->binary);

	return order ?: ORDER(a->cause, b->cause);
}

void stack_quality_finish(struct stack_quality *quality)
{
	size_t kept = 0;

	for (size_t i = 1; i < quality->binaries.count; i++) {
		if (quality->binaries.items[i].samples)
			quality->binaries.items[kept++] = (struct binary_count){
				.binary = i, .samples = quality->binaries.items[i].samples
			};
	}
	quality->binaries.count = kept;
	vec_sort(&quality->processes, compare_processes);
	vec_sort(&quality->binaries, compare_binaries);
	vec_sort(&quality->incomplete, compare_binaries);
}

void stack_quality_fini(struct stack_quality *quality)
{
	accounting_free(quality->accounting);
	vec_fini(&quality->processes);
	vec_fini(&quality->binaries);
	vec_fini(&quality->incomplete);
	vec_fini(&quality->outer_stacks);
	map_fini(&quality->process_ids);
	map_fini(&quality->incomplete_ids);
}
