// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/stage.h"

#include "unwind/interner.h"
#include "unwind/walk.h"
#include "util/alloc.h"

/* A stack's last frame is kept free for the [truncated] root. */
#define MAX_FRAMES (MAX_STACK_DEPTH - 1)

/* Threads that share a trail only slow each other down. */
#define TRAIL_COUNT 1024

struct unwinder {
	struct sink sink;
	struct sink *next;
	struct catalog *catalog;
	struct elf_files *files;
	struct processes processes;
	struct process unknown_process; /* it has no mappings */
	uint32_t truncated_root;

	enum arch arch; /* that the cache was filled for */
	struct rule_cache cache;
	struct walk walk;
	struct interner interner;
	struct trail trails[TRAIL_COUNT]; /* by thread */
	uint32_t frames[MAX_FRAMES];
	struct step steps[MAX_FRAMES];
};

static void start_cache(struct unwinder *unwinder)
{
	const struct unwind_arch *arch = NULL;

	unwinder->arch = unwinder->catalog->code.arch;
	if (unwinder->arch == ARCH_X86_64)
		arch = &unwind_x86_64;
	else if (unwinder->arch == ARCH_ARM64)
		arch = &unwind_arm64;
	cache_init(&unwinder->cache, arch, &unwinder->catalog->code, unwinder->files);
}

static void end_cache(struct unwinder *unwinder)
{
	for (size_t i = 0; i < TRAIL_COUNT; i++)
		vec_fini(&unwinder->trails[i].points);
	cache_fini(&unwinder->cache);
}

static uint32_t kernel_frame(struct unwinder *unwinder, uint64_t address, bool is_return)
{
	const struct process *kernel = &unwinder->processes.kernel;
	uint32_t id = cache_frame(&unwinder->cache, kernel, address, is_return);
	struct frame frame;

	if (likely(id))
		return id;
	process_locate(kernel, address, is_return, &frame);
	frame.binary = elf_files_kernel(unwinder->files);
	return cache_add(&unwinder->cache, kernel, address, &frame);
}

/* For an address that came with the sample: it has a frame even if nothing is mapped there. */
static uint32_t user_frame(struct unwinder *unwinder, uint64_t address, bool is_return)
{
	uint32_t id = cache_frame(&unwinder->cache, unwinder->walk.process, address, is_return);
	struct frame frame;

	if (likely(id))
		return id;
	process_locate(unwinder->walk.process, address, is_return, &frame);
	return code_frame(&unwinder->catalog->code, &frame);
}

/* Each chain may fill a quarter of the stack, so there is always room for what follows it. */
static uint32_t chain_length(uint32_t depth)
{
	return MIN(depth, MAX_FRAMES / 4);
}

static enum stack_end add_user_chain(struct unwinder *unwinder, const struct raw_stack *raw)
{
	uint32_t length = chain_length(raw->user_depth);

	for (uint32_t i = 0; i < length; i++)
		*unwinder->walk.next_frame++ = user_frame(unwinder, raw->user_chain[i], i > 0);
	if (length > 1)
		walk_note_method(&unwinder->walk, METHOD_RECORDED);
	return length < raw->user_depth ? END_DEPTH_LIMIT : END_UNKNOWN;
}

static enum stack_end add_unwound_frames(struct unwinder *unwinder, const struct raw_stack *raw,
					 struct process *process)
{
	struct walk *walk = &unwinder->walk;
	const uint32_t *first = walk->next_frame;
	enum stack_end end = raw->is_32_bit ? END_32_BIT : END_UNKNOWN;

	if (!raw->is_32_bit && unwinder->cache.finder.arch)
		end = walk_stack(walk, raw);
	if (likely(walk->next_frame != first)) {
		process->is_in_exec = false;
		return end;
	}
	/* Until exec is done the registers are the old program's: there is no user context. */
	if (end == END_NO_MAPPING && process->is_in_exec && raw->kernel_depth)
		return END_COMPLETE;
	*walk->next_frame++ = user_frame(unwinder, raw->user_pc, false);
	return end;
}

static enum stack_end add_frames(struct unwinder *unwinder, const struct raw_stack *raw,
				 struct process *process)
{
	uint32_t length = chain_length(raw->kernel_depth);
	bool is_cut = raw->kernel_chain_cut || length < raw->kernel_depth;
	enum stack_end end = END_UNKNOWN;

	for (uint32_t i = 0; i < length; i++)
		*unwinder->walk.next_frame++ = kernel_frame(unwinder, raw->kernel_chain[i], i > 0);
	/* The trail's stacks are complete, and this one will not be. */
	if (unlikely(is_cut))
		unwinder->walk.trail->points.count = 0;
	if (raw->kernel_only)
		end = END_COMPLETE;
	else if (raw->user_depth && !(raw->register_mask && raw->piece_count))
		end = add_user_chain(unwinder, raw);
	else if (raw->register_mask || (raw->is_32_bit && raw->user_pc))
		end = add_unwound_frames(unwinder, raw, process);
	return is_cut && end <= END_COMPLETE ? END_DEPTH_LIMIT : end;
}

static uint32_t root_for(struct unwinder *unwinder, enum stack_end end)
{
	if (end == END_UNKNOWN || end == END_COMPLETE)
		return 0;
	if (!unwinder->truncated_root)
		unwinder->truncated_root =
			code_named_stack(&unwinder->catalog->code, NAME_TRUNCATED);
	return unwinder->truncated_root;
}

static uint32_t intern_frames(struct unwinder *unwinder, enum stack_end end)
{
	const struct walk *walk = &unwinder->walk;
	uint32_t stack = interner_stack(&unwinder->interner, &unwinder->catalog->code,
					walk->callers ?: root_for(unwinder, end), unwinder->frames,
					walk->next_frame - unwinder->frames);

	if (end != END_COMPLETE || walk->next_step == walk->steps)
		return stack;
	if (!walk->callers)
		walk->trail->points.count = 0;
	trail_extend(walk->trail, walk->steps, unwinder->interner.stacks,
		     walk->next_step - walk->steps);
	return stack;
}

static void unwind(struct unwinder *unwinder, struct event *event)
{
	struct process *process = processes_find(&unwinder->processes, event->pid);
	struct call_stack *stack = &event->stack;
	struct walk *walk = &unwinder->walk;

	if (unlikely(stack->raw->in_guest)) {
		stack->id = code_named_stack(&unwinder->catalog->code, NAME_GUEST);
		stack->end = END_COMPLETE;
		return;
	}
	if (unlikely(unwinder->arch != unwinder->catalog->code.arch)) {
		end_cache(unwinder);
		start_cache(unwinder);
	}
	if (!process)
		process = &unwinder->unknown_process;
	walk->process = process;
	walk->trail = &unwinder->trails[(uint32_t)event->tid % TRAIL_COUNT];
	walk->next_frame = unwinder->frames;
	walk->next_step = walk->steps;
	walk->callers = 0;
	walk->last_method = walk->worst_method = METHOD_NONE;
	stack->end = add_frames(unwinder, stack->raw, process);
	stack->last_method = walk->last_method;
	stack->worst_method = walk->worst_method;
	if (unlikely(process->has_generated_code) ||
	    (stack->raw->kernel_depth && unlikely(unwinder->processes.kernel.has_generated_code)))
		elf_files_name_generated(
			unwinder->files,
			&(struct moment){ event->pid, process->life, event->time_ns },
			unwinder->frames, walk->next_frame - unwinder->frames);
	stack->id = intern_frames(unwinder, stack->end);
}

static void follow_map(struct unwinder *unwinder, int32_t pid, struct mapping *map)
{
	if (!map->binary)
		map->binary = elf_files_identify(unwinder->files, pid, map);
	if (map->start < map->end)
		processes_map(&unwinder->processes, &unwinder->catalog->code, pid, map);
}

static int take(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct unwinder *unwinder = container_of(sink, struct unwinder, sink);

	for_each_event(event, events, count) {
		if (event->stack.raw) {
			unwind(unwinder, event);
			event->stack.raw = NULL;
		} else if (event->type == EVENT_UNMAP_ALL) {
			processes_begin_exec(&unwinder->processes, event->pid);
		} else if (event->type == EVENT_MODULE_UNLOAD) {
			elf_files_note_unload(unwinder->files, &event->map);
			unwinder->processes.kernel.has_generated_code = true;
		} else if (event->type == EVENT_KERNEL_SYMBOL && !event->map.binary) {
			event->map.binary =
				elf_files_note_kernel_symbol(unwinder->files, &event->map);
			unwinder->processes.kernel.has_generated_code = true;
		} else if (event->type == EVENT_MAP) {
			follow_map(unwinder, event->pid, &event->map);
		} else if (event->type >= EVENT_FORK && event->type <= EVENT_EXIT) {
			processes_follow(&unwinder->processes, event);
		} else if (event->type == EVENT_RUN_BEGIN) {
			processes_reset(&unwinder->processes);
		}
	}
	return sink_take(unwinder->next, events, count, err);
}

struct unwinder *unwinder_new(struct catalog *catalog, struct elf_files *files, struct sink *next)
{
	struct unwinder *unwinder = alloc_one(struct unwinder);

	unwinder->sink.take = take;
	unwinder->next = next;
	unwinder->catalog = catalog;
	unwinder->files = files;
	unwinder->walk.cache = &unwinder->cache;
	unwinder->walk.steps = unwinder->steps;
	unwinder->walk.frames_end = unwinder->frames + MAX_FRAMES;
	processes_init(&unwinder->processes);
	start_cache(unwinder);
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	end_cache(unwinder);
	processes_fini(&unwinder->processes);
	free(unwinder);
}

struct sink *unwinder_sink(struct unwinder *unwinder)
{
	return &unwinder->sink;
}
