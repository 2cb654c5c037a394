// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/progress_line.h"

#include "cmd/destination.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/scope.h"

#define DELAY_NS (700 * NS_PER_MS)
#define INTERVAL_NS (200 * NS_PER_MS)

static bool is_due(struct progress_line *line)
{
	uint64_t now_ns = clock_monotonic_ns();
	pid_t foreground;

	if (now_ns < line->due_ns)
		return false;
	line->due_ns = now_ns + INTERVAL_NS;
	/* A job in the background would write over the shell's prompt. */
	foreground = tcgetpgrp(STDERR_FILENO);
	return foreground <= 0 || foreground == getpgrp();
}

/* It stays short of the last column, since a line that wraps cannot be erased. */
static void show(struct progress_line *line, const char *text)
{
	unsigned int width = terminal_for_messages().width;

	fputs("\r\033[K", stderr);
	text_write_within(stderr, text, width > 1 ? width - 1 : SIZE_MAX);
	line->is_shown = true;
}

static void show_reading(struct progress_line *line)
{
	/* Some formats are read twice, and the second time has no known end. */
	bool has_end = line->size && line->bytes <= line->size;
	auto_free char *text = NULL;

	if (!is_due(line))
		return;
	text = alloc_printf("Reading %s: %s%s%s, %s sample%s", file_base_name(line->path),
			    text_size(line->bytes).text, has_end ? " of " : "",
			    has_end ? text_size(line->size).text : "",
			    text_count(line->samples).text, plural(line->samples));
	show(line, text);
}

static void note_bytes(void *argument, const struct stream *stream, uint64_t done)
{
	struct progress_line *line = argument;

	line->path = stream->path;
	line->bytes = done;
	line->size = stream->seekable ? stream->size : 0;
	show_reading(line);
}

/* One read of a compressed input can hold seconds of work, so events move the line too. */
static int take(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct progress_line *line = container_of(sink, struct progress_line, sink);

	for_each_event(event, events, count)
		line->samples += event->type == EVENT_SAMPLE;
	show_reading(line);
	return sink_take(line->next, events, count, err);
}

struct sink *progress_line_start(struct progress_line *line, struct input *input, struct sink *next)
{
	if (!terminal_is_capable(stderr))
		return next;
	*line = (struct progress_line){ .sink.take = take,
					.next = next,
					.due_ns = clock_monotonic_ns() + DELAY_NS };
	vec_for_each(stream, &input->streams) {
		stream->progress = note_bytes;
		stream->progress_argument = line;
	}
	note_bytes(line, input->streams.items, input->streams.items[0].bytes_read);
	return &line->sink;
}

void progress_line_clear(struct progress_line *line)
{
	if (line->is_shown)
		fputs("\r\033[K", stderr);
	line->is_shown = false;
}

static void list_frames(const struct profile *profile, id_vec *out)
{
	const struct code *code = &profile->catalog->code;
	auto_free bool *has_stack = alloc_zeroed(code->stacks.count, sizeof(*has_stack));
	auto_free bool *has_frame = alloc_zeroed(code->frames.count, sizeof(*has_frame));

	vec_for_each(entry, &profile->entries) {
		for (uint32_t stack = entry->owner.stack; stack && !has_stack[stack];
		     stack = code->stacks.items[stack].parent) {
			if (!has_frame[code_leaf(code, stack)])
				vec_push(out, code_leaf(code, stack));
			has_stack[stack] = has_frame[code_leaf(code, stack)] = true;
		}
	}
}

void progress_line_find_names(struct progress_line *line, const struct profile *profile, bool lines)
{
	const struct code *code = &profile->catalog->code;
	auto_vec id_vec frames = { 0 };
	const struct location *locations;

	if (!line->due_ns)
		return;
	list_frames(profile, &frames);
	for (size_t i = 0; i < frames.count; i++) {
		if (is_due(line)) {
			uint32_t binary = code->frames.items[frames.items[i]].binary;
			auto_free char *text =
				alloc_printf("Finding names: %s of %s addresses, now in %s",
					     text_count(i).text, text_count(frames.count).text,
					     code_module_name(code, binary) ?: NAME_UNKNOWN);

			show(line, text);
		}
		symbolizer_locations(profile->functions->symbolizer, frames.items[i], lines,
				     &locations);
	}
	progress_line_clear(line);
}
