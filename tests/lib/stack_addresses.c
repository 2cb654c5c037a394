// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * stack-addresses FILE [libdwfl]: prints a line for each sample, with fields between tabs. They are
 * its time, why its stack ends, and then "OFFSET IS_RETURN PATH" for each frame, innermost first.
 * pmccollect itself shows a sample's frames only by name, which is too coarse to compare unwinders.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "import/input.h"
#include "unwind/stage.h"

struct stack_printer {
	struct sink sink;
	struct catalog catalog;
};

static void print_stack(const struct code *code, const struct event *event)
{
	printf("%" PRIu64 "\t%s", event->time_ns, stack_end_name(event->stack.end));
	for (uint32_t id = event->stack.id; id; id = code->stacks.items[id].parent) {
		const struct frame *frame = &code->frames.items[code_leaf(code, id)];

		if (frame->kind != FRAME_NAME)
			printf("\t%" PRIu64 " %d %s", frame->offset, frame->kind == FRAME_RETURN,
			       code_text(code, code->binaries.items[frame->binary].path));
	}
	putchar('\n');
}

static int take(struct sink *sink, struct event *events, size_t count,
		struct error *err maybe_unused)
{
	for_each_event(event, events, count) {
		if (event->type == EVENT_SAMPLE)
			print_stack(&container_of(sink, struct stack_printer, sink)->catalog.code,
				    event);
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct stack_printer printer = { .sink.take = take };
	struct catalog *catalog = &printer.catalog;
	const struct lookup_options lookup = { 0 };
	const struct source_options options = { 0 };
	struct input input = { 0 };
	struct stack_stage *stage;
	struct elf_files *files;
	struct error err;

	if (argc < 2)
		errx(2, "usage: stack-addresses FILE [libdwfl]");
	catalog_init(catalog);
	files = elf_files_new(&catalog->code, &catalog->facts, &catalog->warnings, &lookup, &err);
	stage = stack_stage_new(argc > 2 ? &libdwfl_unwinder : &cached_unwinder, &catalog->code,
				files, &printer.sink);
	if (input_open(&input, (const char *const *)argv + 1, 1, &err) < 0 ||
	    input_read(&input, &options, catalog, stack_stage_sink(stage), &err) < 0)
		errx(1, "%s", err.message);
	input_close(&input);
	stack_stage_free(stage);
	elf_files_free(files);
	catalog_fini(catalog);
	return 0;
}
