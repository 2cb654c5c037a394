// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/stage.h"

#include "elf/kernel/kernel.h"
#include "elf/symbols/given.h"
#include "elf/symbols/jit_memory.h"
#include "elf/symbols/variables.h"
#include "unwind/hinter.h"
#include "unwind/jit_tracker.h"
#include "unwind/scouts.h"
#include "util/alloc.h"
#include "util/scope.h"

/* A stack's last frame is kept free for the [truncated] root. */
#define MAX_FRAMES (MAX_STACK_DEPTH - 1)

#define RECENT_BITS 14
#define MOST_LOCK_NAMES 65536 /* that are remembered */

/* The frame that an address had lately, which saves searching the mappings and the frames. */
struct recent_frame {
	uint64_t address;
	uint32_t tag; /* the process's layout, plus one for a return address */
	uint32_t frame;
};

struct stack_stage {
	struct sink sink;
	struct sink *next;
	struct code *code;
	struct elf_files *files;
	struct processes processes;
	struct process unknown_process; /* it has no mappings */
	struct jit_tracker jit;
	struct hinter hinter;
	struct scouts *scouts; /* or NULL */
	uint32_t truncated_root;

	const struct unwinder *unwinder;
	void *cache;
	enum arch arch; /* of the cache */
	id_vec frames_by_key;
	struct map lock_names; /* by layout and address; the name plus one */
	id_vec trail_stacks[TRAIL_COUNT + 1]; /* the id of each trail's outermost N + 1 frames */

	/* The stack in hand. */
	struct unwind_result result;
	uint32_t *next_frame;
	uint32_t frames[MAX_FRAMES];
	struct unwound_frame unwound[MAX_FRAMES];

	struct recent_frame recent[1 << RECENT_BITS];
};

static struct Elf *open_binary(void *context, uint32_t binary, enum code_origin *origin)
{
	struct stack_stage *stage = context;
	enum binary_kind kind = stage->code->binaries.items[binary].kind;

	*origin = kind == BINARY_ANONYMOUS ? CODE_GENERATED :
		  kind == BINARY_VDSO	   ? CODE_FROM_VDSO :
					     CODE_FROM_FILE;
	if (kind != BINARY_FILE && kind != BINARY_VDSO)
		return NULL;
	return elf_files_binary(stage->files, binary);
}

static struct Elf *open_debug(void *stage, uint32_t binary)
{
	return elf_files_debug(((struct stack_stage *)stage)->files, binary);
}

static void note_unread_sframe(void *context, uint32_t binary, const char *problem)
{
	struct stack_stage *stage = context;

	warnings_add(stage->files->lookup.warnings,
		     "the SFrame table of %s %s, so stacks may end there; keep its .eh_frame",
		     code_module_name(stage->code, binary), problem);
}

static void replace_cache(struct stack_stage *stage, enum arch arch)
{
	const struct binary_opener opener = { open_binary, open_debug, stage, note_unread_sframe,
					      &stage->jit.source };

	scouts_forget(stage->scouts);
	if (stage->cache)
		stage->unwinder->cache_free(stage->cache);
	vec_fini(&stage->frames_by_key);
	stage->cache = arch == ARCH_UNKNOWN ? NULL : stage->unwinder->cache_new(arch, &opener);
	stage->arch = arch;
}

static uint32_t intern_frame(struct stack_stage *stage, const struct process *process,
			     const struct unwound_frame *at)
{
	const struct area *area = address_space_find(&process->space, at->address - at->is_return);
	struct frame frame = { .offset = at->address - (area ? area->bias : 0) };

	/* The byte before a trampoline belongs to another function, so it must not give the name. */
	frame.kind = at->is_return && !at->is_trampoline ? FRAME_RETURN : FRAME_PC;
	if (area)
		frame.binary = area->binary;
	else if (process == &stage->processes.kernel)
		frame.binary = kernel_binary(stage->files->kernel, NULL);
	return code_frame(stage->code, &frame);
}

/* A call chain that came with the sample. Its addresses have frames even where nothing is mapped. */
static in_line bool add_chain(struct stack_stage *stage, const struct process *process,
			      const uint64_t *chain, uint32_t depth)
{
	/* Each chain may fill a quarter of the stack, so there is always room for what follows it. */
	uint32_t length = MIN(depth, MAX_FRAMES / 4);

	for (uint32_t i = 0; i < length; i++) {
		uint32_t hash = ((uint32_t)chain[i] * 0x9e3779b1U) >> (32 - RECENT_BITS);
		struct recent_frame *recent = &stage->recent[hash];
		uint32_t tag = process->layout + (i > 0);

		if (unlikely(recent->address != chain[i] || recent->tag != tag || !recent->frame)) {
			struct unwound_frame at = { .address = chain[i], .is_return = i > 0 };

			*recent = (struct recent_frame){ chain[i], tag,
							 intern_frame(stage, process, &at) };
		}
		*stage->next_frame++ = recent->frame;
	}
	return length == depth;
}

static void add_unwound_frames(struct stack_stage *stage, const struct process *process)
{
	const struct unwound_frame *end = stage->unwound + stage->result.count;
	id_vec known = stage->frames_by_key;
	uint32_t *out = stage->next_frame;

	for (const struct unwound_frame *at = stage->unwound; at < end; at++) {
		uint32_t frame = at->key < known.count ? known.items[at->key] : 0;

		if (unlikely(!frame)) {
			frame = intern_frame(stage, process, at);
			if (at->key)
				*vec_slot(&stage->frames_by_key, at->key) = frame;
			known = stage->frames_by_key;
		}
		*out++ = frame;
	}
	stage->next_frame = out;
}

static void revise_hints(struct stack_stage *stage, const struct raw_stack *raw,
			 const struct process *process)
{
	const struct unwind_result *result = &stage->result;

	if (result->end == END_COMPLETE)
		hinter_learn(&stage->hinter,
			     &(struct walked_stack){ process, raw, result,
						     stage->next_frame - result->count });
	else if (result->end == END_LEFT_OUT)
		hinter_note_failure(&stage->hinter, process->pid, stage->next_frame[-1]);
}

static enum stack_end unwind(struct stack_stage *stage, const struct raw_stack *raw,
			     struct process *process, uint32_t trail)
{
	const struct unwind_input input = { raw, &process->space, process->layout, trail,
					    stage->frames + MAX_FRAMES - stage->next_frame };
	struct unwind_result *result = &stage->result;

	if (unlikely(stage->arch != stage->code->arch))
		replace_cache(stage, stage->code->arch);
	if (raw->is_32_bit)
		result->end = END_32_BIT;
	else if (stage->cache)
		stage->unwinder->unwind(stage->cache, &input, result);
	if (likely(result->count)) {
		process->is_in_exec = false;
		add_unwound_frames(stage, process);
		if (stage->hinter.hints)
			revise_hints(stage, raw, process);
		return result->end;
	}
	/* Until exec is done the registers are the old program's: there is no user context. */
	if (result->end == END_NO_MAPPING && process->is_in_exec && raw->kernel_depth)
		return END_COMPLETE;
	add_chain(stage, process, &raw->user_pc, 1);
	return result->end;
}

static enum stack_end add_user_frames(struct stack_stage *stage, const struct raw_stack *raw,
				      struct process *process, uint32_t trail)
{
	if (raw->kernel_only)
		return END_COMPLETE;
	if (raw->user_depth && !(raw->register_mask && raw->piece_count)) {
		if (raw->user_depth > 1)
			unwind_note_method(&stage->result, METHOD_RECORDED);
		if (!add_chain(stage, process, raw->user_chain, raw->user_depth))
			return END_DEPTH_LIMIT;
	} else if (raw->register_mask || (raw->is_32_bit && raw->user_pc)) {
		return unwind(stage, raw, process, trail);
	}
	return END_UNKNOWN;
}

/* The id of the frames in hand, called from @stack. */
static uint32_t intern_under(struct stack_stage *stage, uint32_t stack)
{
	size_t count = stage->next_frame - stage->frames;

	return code_stack_push_all(stage->code, stack, stage->frames, count,
				   vec_reserve(&stage->trail_stacks[NO_TRAIL], count));
}

/* The id of the frames in hand, under the [truncated] root if @end calls for it. */
static uint32_t intern_stack(struct stack_stage *stage, enum stack_end end)
{
	uint32_t stack = 0;

	if (end != END_UNKNOWN && end != END_COMPLETE) {
		if (!stage->truncated_root)
			stage->truncated_root = code_named_stack(stage->code, NAME_TRUNCATED);
		stack = stage->truncated_root;
	}
	return intern_under(stage, stack);
}

/* The id of a stack that the unwinder completed. The next on its trail may share some of @stacks. */
static uint32_t intern_on_trail(struct stack_stage *stage, id_vec *stacks)
{
	uint32_t depth = stage->result.shared;
	size_t count = MIN(stage->result.count, MAX_TRAIL_DEPTH - depth);
	uint32_t *ids = vec_reserve(stacks, depth + count), stack = depth ? ids[depth - 1] : 0;

	stage->next_frame -= count;
	stack = code_stack_push_all(stage->code, stack, stage->next_frame, count, ids + depth);
	return stage->next_frame == stage->frames ? stack : intern_under(stage, stack);
}

/* In place of add_user_frames(). Returns false if @forecast no longer holds. */
static bool add_forecast(struct stack_stage *stage, const struct forecast *forecast,
			 struct process *process)
{
	if (forecast->layout != process->layout ||
	    forecast->generation != cached_generation(stage->cache))
		return false;
	process->is_in_exec = false;
	for (uint32_t i = 0; i < forecast->frame_count; i++)
		*stage->next_frame++ = forecast->frames[i];
	stage->result.last_method = forecast->last_method;
	stage->result.worst_method = forecast->worst_method;
	return true;
}

static out_of_line void resolve_stack(struct stack_stage *stage, struct event *event)
{
	struct process *kernel = &stage->processes.kernel;
	struct process *process =
		processes_find(&stage->processes, event->pid) ?: &stage->unknown_process;
	struct call_stack *stack = &event->stack;
	const struct raw_stack *raw = take_pointer(&stack->raw);
	const struct forecast *forecast = (const void *)raw->forecast;
	uint32_t trail;
	bool is_cut;

	if (unlikely(raw->in_guest)) {
		stack->id = code_named_stack(stage->code, NAME_GUEST);
		stack->end = END_COMPLETE;
		return;
	}
	stage->jit.process = process;
	stage->jit.event = event;
	stage->next_frame = stage->frames;
	stage->result = (struct unwind_result){ .frames = stage->unwound };
	is_cut = !add_chain(stage, kernel, raw->kernel_chain, raw->kernel_depth) ||
		 raw->kernel_chain_cut;
	/* A cut stack goes under another root, so it can share no ids with a complete one. */
	trail = is_cut ? NO_TRAIL : (uint32_t)event->tid % TRAIL_COUNT;
	if (forecast && (is_cut || !add_forecast(stage, forecast, process)))
		forecast = NULL;
	stack->end = forecast ? END_COMPLETE : add_user_frames(stage, raw, process, trail);
	if (is_cut && stack->end <= END_COMPLETE)
		stack->end = END_DEPTH_LIMIT;
	stack->last_method = stage->result.last_method;
	stack->worst_method = stage->result.worst_method;
	if (unlikely(process->has_generated_code) ||
	    (raw->kernel_depth && unlikely(kernel->has_generated_code)))
		elf_files_name_generated(
			stage->files, &(struct moment){ event->pid, process->life, event->time_ns },
			stage->frames, stage->next_frame - stage->frames);
	if (forecast)
		stack->id = intern_under(stage, forecast->outer_stack);
	else if (stage->result.end == END_COMPLETE && !is_cut)
		stack->id = intern_on_trail(stage, &stage->trail_stacks[trail]);
	else
		stack->id = intern_stack(stage, stack->end);
}

static out_of_line void resolve_block(struct stack_stage *stage, struct event *event)
{
	struct unwound_frame at = { .address = event->block.address };
	struct process *process = at.address >> 63 ? &stage->processes.kernel :
						     processes_find(&stage->processes, event->pid);

	process = process ?: &stage->unknown_process;
	stage->next_frame = stage->frames + event->block.length;
	for (uint32_t i = 0; i < event->block.length; at.address += event->block.sizes[i++])
		stage->frames[event->block.length - 1 - i] = intern_frame(stage, process, &at);
	if (process->has_generated_code)
		elf_files_name_generated(
			stage->files, &(struct moment){ event->pid, process->life, event->time_ns },
			stage->frames, event->block.length);
	event->stack.id = intern_stack(stage, END_COMPLETE);
}

static void name_lock(struct stack_stage *stage, int32_t pid, struct wait *wait)
{
	bool in_kernel = wait->lock >> 63;
	const struct process *process = in_kernel ? NULL : processes_find(&stage->processes, pid);
	uint64_t key = hash_mix(hash_mix(0, process ? process->layout : 0), wait->lock);
	const struct area *code;

	wait->wants_name = false;
	if (map_get(&stage->lock_names, key)) {
		wait->lock_name = map_get(&stage->lock_names, key) - 1;
		return;
	}
	code = process ? address_space_before(&process->space, wait->lock) : NULL;
	if (in_kernel)
		wait->lock_name = kernel_variable_name(stage->files, wait->lock);
	else if (code)
		wait->lock_name = variable_name(stage->files, code, wait->lock);
	if (stage->lock_names.count >= MOST_LOCK_NAMES)
		map_clear(&stage->lock_names);
	map_set(&stage->lock_names, key, wait->lock_name + 1);
}

static void follow_map(struct stack_stage *stage, struct event *event)
{
	struct mapping *map = &event->map;

	if (!map->binary)
		map->binary = elf_files_identify(stage->files, event->pid, map);
	if (stage->files->given && given_claim(stage->files->given, event))
		map->binary = elf_files_identify(stage->files, event->pid, map);
	if (map->start >= map->end)
		return;
	processes_map(&stage->processes, stage->code, event);
	if (event->pid != PID_UNKNOWN)
		jit_tracker_follow(&stage->jit, processes_find(&stage->processes, event->pid),
				   event);
}

static out_of_line void follow(struct stack_stage *stage, struct event *event)
{
	struct mapping *map = &event->map;

	if (stage->hinter.hints)
		hinter_follow(&stage->hinter, event);
	if (event->type == EVENT_MAP) {
		follow_map(stage, event);
	} else if (event->type == EVENT_UNMAP_ALL && event->pid == PID_UNKNOWN) {
		processes_forget_libraries(&stage->processes);
	} else if (event->type == EVENT_UNMAP_ALL) {
		processes_begin_exec(&stage->processes, event->pid);
	} else if (event->type == EVENT_MODULE_UNLOAD) {
		kernel_note_unload(stage->files->kernel, map);
		stage->processes.kernel.has_generated_code = true;
	} else if (event->type == EVENT_KERNEL_SYMBOL && !map->binary) {
		kernel_note_program(stage->files->kernel, map);
		map->binary = kernel_binary(stage->files->kernel, NULL);
		stage->processes.kernel.has_generated_code = true;
	} else if (event->type >= EVENT_FORK && event->type <= EVENT_EXIT) {
		processes_follow(&stage->processes, event);
	} else if (event->type == EVENT_WAIT && event->wait.wants_name) {
		name_lock(stage, event->pid, &event->wait);
	} else if (event->type == EVENT_RUN_BEGIN) {
		processes_reset(&stage->processes);
	}
}

static int take(struct sink *sink, struct event *events, size_t count, struct error *err)
{
	struct stack_stage *stage = container_of(sink, struct stack_stage, sink);

	/* An event that has a raw stack or changes a process travels alone, so a batch has neither. */
	if (count == 1 && events->stack.raw) {
		resolve_stack(stage, events);
		if (unlikely(events->type == EVENT_CONTEND))
			name_lock(stage, events->pid, &events->wait);
	} else if (count == 1 && events->type == EVENT_BLOCK) {
		resolve_block(stage, events);
		return 0;
	} else if (count == 1) {
		follow(stage, events);
	}
	return sink_take(stage->next, events, count, err);
}

struct stack_stage *stack_stage_new(const struct unwinder *unwinder, struct code *code,
				    struct elf_files *files, struct sink *next)
{
	struct stack_stage *stage = alloc_one(struct stack_stage);

	stage->sink.take = take;
	stage->next = next;
	stage->code = code;
	stage->files = files;
	stage->unwinder = unwinder ?: &cached_unwinder;
	processes_init(&stage->processes, files);
	jit_tracker_init(&stage->jit, files);
	return stage;
}

void stack_stage_free(struct stack_stage *stage)
{
	if (!stage)
		return;
	replace_cache(stage, ARCH_UNKNOWN);
	for (size_t i = 0; i < ARRAY_SIZE(stage->trail_stacks); i++)
		vec_fini(&stage->trail_stacks[i]);
	scouts_free(stage->scouts);
	hinter_fini(&stage->hinter);
	map_fini(&stage->lock_names);
	processes_fini(&stage->processes);
	free(stage);
}

void stack_stage_trust_frame_pointers(struct stack_stage *stage, struct facts *facts)
{
	if (stage->unwinder != &cached_unwinder) {
		warnings_add(
			stage->files->lookup.warnings,
			"--call-graph fp does nothing under --unwinder %s; leave one of them out",
			stage->unwinder->name);
		return;
	}
	stage->jit.source.trusts_frame_pointers = true;
	facts_set(facts, FACT_CALL_GRAPH, "fp");
}

void stack_stage_give_hints(struct stack_stage *stage, struct stack_hints *hints)
{
	if (stage->unwinder == &cached_unwinder)
		stage->hinter = (struct hinter){ hints, stage->code, .cache = &stage->cache };
}

struct scouts *stack_stage_add_scouts(struct stack_stage *stage, size_t count)
{
	const struct scouted_stage parts = { stage->code, &stage->processes, &stage->hinter,
					     &stage->frames_by_key, &stage->cache };

	if (count && stage->unwinder == &cached_unwinder)
		stage->scouts = scouts_new(count, &parts);
	return stage->scouts;
}

struct sink *stack_stage_sink(struct stack_stage *stage)
{
	return &stage->sink;
}
