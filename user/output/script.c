// SPDX-License-Identifier: GPL-2.0-or-later
/* The text has no quoting, and its readers use patterns, so a name must not look like a field. */
#include "output/script.h"

#include <ctype.h>
#include <inttypes.h>

#include "output/text.h"
#include "util/alloc.h"
#include "util/scope.h"

void script_writer_fini(struct script_writer *writer)
{
	strings_fini(&writer->texts);
	vec_fini(&writer->text_of_frame);
}

static char *one_word(const char *text)
{
	char *word = text_escaped(text);

	for (char *space = word; (space = strchr(space, ' '));)
		*space = '_';
	return word;
}

/* A number in it would pass for the pid, and a space or a # in front for a frame or a comment. */
static char *safe_comm(const char *comm)
{
	char *safe = text_escaped(comm && *comm ? comm : NAME_UNKNOWN);

	for (char *at = safe; *at; at++) {
		if (at == safe ? strchr(" #", *at) != NULL : *at == ' ' && isdigit((uint8_t)at[1]))
			*at = '_';
	}
	return safe;
}

static const char *binary_name(const struct code *code, uint32_t id)
{
	const struct binary *binary = &code->binaries.items[id];

	if (binary->kind == BINARY_KERNEL)
		return "[kernel.kallsyms]";
	return binary->path ? code_text(code, binary->path) : NAME_UNKNOWN;
}

/* A line for each call that is inlined at @id, and one for its function. To be freed. */
static char *describe_frame(struct functions *functions, uint32_t id)
{
	const struct code *code = &functions->catalog->code;
	const uint32_t *chain;
	size_t count = functions_at(functions, id, &chain), size;
	const struct frame *frame = &code->frames.items[id];
	/* A caller's is within its call instruction, as when perf unwinds. */
	uint64_t address =
		frame->kind == FRAME_NAME ? 0 : frame->offset - (frame->kind == FRAME_RETURN);
	uint64_t start = MIN(code->symbols.items[frame->symbol].start, address);
	auto_free char *binary = one_word(binary_name(code, frame->binary));
	char *text;
	FILE *out = alloc_stream(&text, &size);

	for (size_t i = 0; i < count; i++) {
		const char *name = function_name(functions, chain[i]);

		fprintf(out, "\t%16" PRIx64 " ", address);
		text_write(out, *name ? name : NAME_UNKNOWN);
		/* Readers drop one offset, which must not be the one in "libc.so.6+0x4a10". */
		if (*name && (*name != '[' || strstr(name, "+0x")))
			fprintf(out, "+0x%" PRIx64, address - start);
		fprintf(out, " (%s)\n", i + 1 < count ? "inlined" : binary);
	}
	fclose(out);
	return text;
}

static void write_frame(struct script_writer *writer, uint32_t frame)
{
	uint32_t *known = vec_slot(&writer->text_of_frame, frame);

	if (!*known) {
		auto_free char *text = describe_frame(writer->functions, frame);

		*known = strings_intern(&writer->texts, text);
	}
	fputs(strings_text(&writer->texts, *known), writer->out);
}

void script_write_sample(void *script_writer, const struct timed_sample *sample)
{
	struct script_writer *writer = script_writer;
	const struct catalog *catalog = writer->functions->catalog;
	const struct thread *thread = &catalog->threads.items[sample->owner.thread];
	uint64_t time_ns = sample->time_ns == TIME_UNKNOWN ? 0 : sample->time_ns;
	auto_free char *comm = safe_comm(thread_comm(catalog, sample->owner.thread));
	auto_free char *event = one_word(
		sample->counter < 0 ? "samples" : catalog_counter_name(catalog, sample->counter));

	writer->lacks_times |= sample->time_ns == TIME_UNKNOWN;
	fprintf(writer->out, "%s %5d/%-5d ", comm, MAX(thread->pid, 0), MAX(thread->tid, 0));
	if (sample->owner.cpu != CPU_UNKNOWN)
		fprintf(writer->out, "[%03d] ", sample->owner.cpu);
	fprintf(writer->out, "%5llu.%06llu: %10" PRIu64 " %s: \n", time_ns / NS_PER_SECOND,
		time_ns % NS_PER_SECOND / NS_PER_US, sample->value, event);
	for (uint32_t stack = sample->owner.stack; stack;
	     stack = catalog->code.stacks.items[stack].parent)
		write_frame(writer, code_leaf(&catalog->code, stack));
	putc('\n', writer->out);
}

void script_write_cautions(struct script_writer *writer, const warning_vec *cautions)
{
	vec_for_each(caution, cautions) {
		fputs("# warning: ", writer->out);
		text_write(writer->out, *caution);
		putc('\n', writer->out);
	}
}
