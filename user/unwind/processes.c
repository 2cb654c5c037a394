// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/processes.h"

#include "elf/locate/binaries.h"
#include "elf/locate/process_files.h"
#include "elf/locate/text_copy.h"
#include "elf/symbols/files.h"
#include "util/file.h"

#define HUGE_PAGE_SIZE (2U << 20) /* the smallest in common use */
#define MAX_COVERED_AREAS 64 /* that are looked at, under one mapping */

static void process_fini(struct process *process)
{
	address_space_clear(&process->space);
	address_space_clear(&process->program_text);
	address_space_clear(&process->file_text);
	map_fini(&process->other_threads);
}

void processes_reset(struct processes *processes)
{
	vec_for_each(process, &processes->list)
		process_fini(process);
	vec_fini(&processes->list);
	map_fini(&processes->positions);
	processes->ended_count = 0;
}

void processes_fini(struct processes *processes)
{
	processes_reset(processes);
	process_fini(&processes->kernel);
}

static struct process *find_or_add(struct processes *processes, int32_t pid)
{
	struct process *process = processes_find(processes, pid);

	if (process)
		return process;
	vec_push(&processes->list, (struct process){ .pid = pid, .life = ++processes->last_life });
	map_set(&processes->positions, (uint32_t)pid, processes->list.count);
	return vec_last(&processes->list);
}

static void forget(struct processes *processes, struct process *process)
{
	struct process *last = vec_last(&processes->list);

	map_set(&processes->positions, (uint32_t)last->pid, process - processes->list.items + 1);
	map_remove(&processes->positions, (uint32_t)process->pid);
	process_fini(process);
	*process = *last;
	processes->list.count--;
}

static void change_layout(struct processes *processes, struct process *process)
{
	processes->last_layout += 2;
	process->layout = processes->last_layout;
}

void processes_init(struct processes *processes, const struct elf_files *files)
{
	*processes = (struct processes){ .kernel.pid = PID_UNKNOWN, .files = files };
	change_layout(processes, &processes->kernel);
}

/* Whether the code at @text is sure to stay: it is the program's, or that of a library it needs. */
static bool is_permanent(const struct processes *processes, const struct process *process,
			 const struct code *code, const struct area *text)
{
	const struct area *own = address_space_find(&process->program_text, text->start);
	const struct image *program;

	if (own && own->binary == text->binary)
		return true;
	program = processes->files ?
			  binaries_image(processes->files->binaries, process->program, REACH_DISK) :
			  NULL;
	return program &&
	       text_copy_is_needed(program,
				   code_text(code, code->binaries.items[text->binary].path));
}

static enum text_match compare_memory(const struct processes *processes, const struct event *event,
				      const struct area *part)
{
	const struct elf_files *files = processes->files;
	const struct image *image =
		files && files->lookup.options->live ?
			binaries_image(files->binaries, part->binary, REACH_DISK) :
			NULL;

	return image ? text_copy_compare(event->pid, event->time_ns, image, part) : TEXT_UNKNOWN;
}

/*
 * Programs put text on huge pages by mapping a copy over it, from anonymous memory, a memfd or a
 * deleted file in hugetlbfs. That is the same code, so its file still describes it. But other code may
 * be put there too, after a library is closed or by a program that unpacks itself. The memory tells
 * which. If it cannot be read, the text must be there to stay, and the copy must fit it.
 */
static bool is_copy(const struct processes *processes, const struct process *process,
		    const struct code *code, const struct event *event, const struct area *text,
		    const struct area *part)
{
	const struct mapping *map = &event->map;
	const struct binary *binary = &code->binaries.items[map->binary];
	bool has_no_file = binary->kind == BINARY_ANONYMOUS ||
			   (map->path && strstr(map->path, DELETED_SUFFIX));
	enum text_match match;

	if (map->binary == text->binary || !(has_no_file || text->binary == process->program))
		return false;
	/* A copy that includes the ELF header has the file's build id. */
	if (binary->build_id.size ? !build_id_equal(&binary->build_id,
						    &code->binaries.items[text->binary].build_id) :
				    !has_no_file)
		return false;
	match = compare_memory(processes, event, part);
	if (match != TEXT_UNKNOWN)
		return match == TEXT_SAME;
	return (map->start >= text->start || map->start % HUGE_PAGE_SIZE == 0) &&
	       (map->end <= text->end || map->end % HUGE_PAGE_SIZE == 0) &&
	       is_permanent(processes, process, code, text);
}

/* Give back to their files the parts of a mapping that are copies. False if there are none. */
static bool restore_moved_text(const struct processes *processes, struct process *process,
			       const struct code *code, const struct event *event)
{
	const struct mapping *map = &event->map;
	uint64_t end = map->end;
	bool has_restored = false;

	for (int i = 0; i < MAX_COVERED_AREAS && end > map->start; i++) {
		const struct area *text = address_space_before(&process->file_text, end - 1);
		struct area part;

		if (!text || text->end <= map->start)
			break;
		part = (struct area){ MAX(text->start, map->start), MIN(text->end, end), text->bias,
				      text->binary };
		if (is_copy(processes, process, code, event, text, &part)) {
			address_space_map(&process->space, &part);
			has_restored = true;
		}
		end = text->start;
	}
	return has_restored;
}

/* "ld.so PROGRAM" maps the loader first, and then the program. */
static bool is_loader(const char *path)
{
	const char *name = file_base_name(path ?: "");

	return !strncmp(name, "ld-", 3) && strstr(name, ".so");
}

static uint64_t bias_of(const struct mapping *map, enum binary_kind kind)
{
	if (kind == BINARY_KERNEL || kind == BINARY_ANONYMOUS)
		return 0;
	/* Old kernels report an address as the vDSO's offset. */
	if (kind == BINARY_VDSO && map->file_offset >= map->start)
		return map->start;
	return map->start - map->file_offset;
}

void processes_map(struct processes *processes, const struct code *code, const struct event *event)
{
	const struct mapping *map = &event->map;
	struct process *process =
		event->pid == PID_UNKNOWN ? &processes->kernel : find_or_add(processes, event->pid);
	enum binary_kind kind = code->binaries.items[map->binary].kind;
	struct area area = {
		.start = map->start,
		.end = map->end,
		.bias = bias_of(map, kind),
		.binary = map->binary,
	};

	if (kind == BINARY_FILE && (!process->space.root || process->awaits_program)) {
		process->program = map->binary;
		process->awaits_program = is_loader(map->path);
	}
	if (kind == BINARY_ANONYMOUS)
		process->has_generated_code = true;
	address_space_map(&process->space, &area);
	if (map->binary == process->program)
		address_space_map(&process->program_text, &area);
	if (!restore_moved_text(processes, process, code, event) && kind == BINARY_FILE)
		address_space_map(&process->file_text, &area);
	change_layout(processes, process);
}

static void unmap_all(struct processes *processes, struct process *process)
{
	address_space_clear(&process->space);
	address_space_clear(&process->program_text);
	address_space_clear(&process->file_text);
	process->program = 0;
	process->awaits_program = false;
	process->may_miss_exec = false;
	process->has_generated_code = false;
	process->habits = (struct jit_habits){ 0 };
	process->life = ++processes->last_life;
	change_layout(processes, process);
}

void processes_begin_exec(struct processes *processes, int32_t pid)
{
	struct process *process = processes_find(processes, pid);

	if (!process)
		return;
	unmap_all(processes, process);
	process->is_in_exec = true;
}

void processes_forget_libraries(struct processes *processes)
{
	vec_for_each(process, &processes->list) {
		address_space_copy(&process->space, &process->program_text);
		address_space_copy(&process->file_text, &process->program_text);
		process->may_miss_exec = true;
		change_layout(processes, process);
	}
}

static struct process *start_single_threaded(struct processes *processes, int32_t pid)
{
	struct process *process = find_or_add(processes, pid);

	map_fini(&process->other_threads);
	process->knows_all_threads = true;
	process->leader_has_exited = false;
	process->is_in_exec = false;
	return process;
}

static void follow_fork(struct processes *processes, const struct event *event)
{
	struct process *child = start_single_threaded(processes, event->pid);
	const struct process *parent = processes_find(processes, event->fork.parent_pid);

	if (!parent) {
		unmap_all(processes, child);
		return;
	}
	address_space_copy(&child->space, &parent->space);
	child->layout = parent->layout;
	address_space_copy(&child->program_text, &parent->program_text);
	address_space_copy(&child->file_text, &parent->file_text);
	child->program = parent->program;
	child->awaits_program = parent->awaits_program;
	child->may_miss_exec = parent->may_miss_exec;
	child->has_generated_code = parent->has_generated_code;
	child->habits = parent->habits;
	child->life = ++processes->last_life;
}

static void follow_exec(struct processes *processes, const struct event *event)
{
	const struct process *process = start_single_threaded(processes, event->pid);

	if (!event->exec.keeps_mappings || process->may_miss_exec)
		processes_begin_exec(processes, event->pid);
}

static void add_thread(struct processes *processes, const struct event *event)
{
	struct process *process = processes_find(processes, event->pid);

	if (process && event->tid != event->pid)
		map_set(&process->other_threads, (uint32_t)event->tid, 1);
}

/* A process that was there from the start is kept: it may have threads that nothing has named. */
static bool has_ended(const struct process *process)
{
	return process && process->knows_all_threads && process->leader_has_exited &&
	       !process->other_threads.count;
}

static void follow_exit(struct processes *processes, const struct event *event)
{
	struct process *process = processes_find(processes, event->pid);
	int32_t *oldest = &processes->ended[processes->ended_count % ENDED_PROCESSES_KEPT];

	if (!process || has_ended(process))
		return;
	if (event->tid == event->pid)
		process->leader_has_exited = true;
	else
		map_remove(&process->other_threads, (uint32_t)event->tid);
	if (!has_ended(process))
		return;
	if (processes->ended_count++ >= ENDED_PROCESSES_KEPT && *oldest != event->pid) {
		process = processes_find(processes, *oldest);
		if (has_ended(process))
			forget(processes, process);
	}
	*oldest = event->pid;
}

void processes_follow(struct processes *processes, const struct event *event)
{
	if (event->pid == PID_UNKNOWN)
		return;
	if (event->type == EVENT_EXEC)
		follow_exec(processes, event);
	else if (event->type == EVENT_EXIT)
		follow_exit(processes, event);
	else if (event->type == EVENT_FORK && event->fork.parent_pid != event->pid)
		follow_fork(processes, event);
	else
		add_thread(processes, event);
}
