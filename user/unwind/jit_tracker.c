// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/jit_tracker.h"

#include "elf/symbols/jit_code.h"
#include "model/runtime.h"
#include "unwind/jvm_options.h"

static struct jit_tracker *tracker_of(struct jit_source *source)
{
	return container_of(source, struct jit_tracker, source);
}

static struct moment moment_of(const struct process *process, const struct event *event)
{
	return (struct moment){ event->pid, process->life, event->time_ns };
}

static const struct jit_habits *habits(struct jit_source *source)
{
	return &tracker_of(source)->process->habits;
}

static bool text(struct jit_source *source, const struct area *area, uint64_t address,
		 uint64_t reach, struct segment *out)
{
	const struct jit_tracker *tracker = tracker_of(source);
	struct moment moment = moment_of(tracker->process, tracker->event);
	struct code_span span = { address - MIN(reach, address - area->start), address,
				  address + MIN(reach + 1, area->end - address) };

	return jit_code_text(tracker->files->jit, &moment, area->binary, &span, out);
}

static const char *listed(struct jit_source *source, uint32_t binary, uint64_t address,
			  uint64_t *start)
{
	const struct jit_tracker *tracker = tracker_of(source);
	struct moment moment = moment_of(tracker->process, tracker->event);

	return jit_code_listed(tracker->files->jit, &moment, binary, address, start);
}

static bool row(struct jit_source *source, uint32_t binary, uint64_t address, struct cfi_row *out)
{
	const struct jit_tracker *tracker = tracker_of(source);
	struct moment moment = moment_of(tracker->process, tracker->event);

	return jit_code_row(tracker->files->jit, &moment, binary, address, out);
}

void jit_tracker_init(struct jit_tracker *tracker, struct elf_files *files)
{
	*tracker = (struct jit_tracker){
		{ .habits = habits, .text = text, .listed = listed, .row = row }, .files = files
	};
}

/* Of an import only the command is known, and that tells only of the JVM that it started. */
static bool jvm_keeps_frame_pointers(struct jit_tracker *tracker, int32_t pid)
{
	const struct lookup *lookup = &tracker->files->lookup;
	const char *command = facts_get(lookup->facts, FACT_COMMAND);

	if (lookup->options->live)
		return jvm_preserves_frame_pointer(pid);
	tracker->first_jvm = tracker->first_jvm ?: pid;
	return command && tracker->first_jvm == pid && jvm_command_preserves_frame_pointer(command);
}

static void note_runtime(struct jit_tracker *tracker, struct process *process, uint32_t binary,
			 enum runtime runtime)
{
	struct jit_habits *known = &process->habits;

	if (runtime == RUNTIME_V8)
		known->v8_binary = binary;
	if (known->runtimes & runtime)
		return;
	known->runtimes |= runtime;
	/* Beside another runtime, nothing says whose code a frame is in. */
	known->keeps_frame_pointers =
		known->runtimes == RUNTIME_V8 ||
		(known->runtimes == RUNTIME_JVM && jvm_keeps_frame_pointers(tracker, process->pid));
}

void jit_tracker_follow(struct jit_tracker *tracker, struct process *process,
			const struct event *event)
{
	struct code *code = tracker->files->lookup.code;
	struct moment moment = moment_of(process, event);
	uint32_t binary = event->map.binary;
	enum binary_kind kind = code->binaries.items[binary].kind;
	unsigned int runtime = 0;

	if (kind == BINARY_FILE) {
		runtime = runtime_of_file(code_text(code, code->binaries.items[binary].path));
		jit_code_note_map(tracker->files->jit, &moment, &event->map);
	}
	if (runtime)
		note_runtime(tracker, process, binary, runtime);
	/* A process that was already running lists its mappings by address, so either may be first. */
	if (runtime && process->has_generated_code)
		binary = jit_code_binary(tracker->files->jit, process->pid, 0);
	if (code->binaries.items[binary].kind == BINARY_ANONYMOUS)
		code->binaries.items[binary].runtimes = process->habits.runtimes;
}
