// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/hinter.h"

#include "model/hints.h"
#include "util/alloc.h"
#include "util/hash.h"

#define COVER_REACH (32U << 20) /* on either side of an address, in a huge binary */

struct hinted_process {
	int32_t pid;
	bool is_distrusted;
	vec_of(struct area) areas; /* that have hints */
	UT_hash_handle hh;
};

enum lesson {
	LESSON_NONE,
	LESSON_COVER,
	LESSON_VOUCH, /* if the CFI allows; and cover */
	LESSON_WITHDRAW, /* from the binary */
};

enum block_verdict {
	VERDICT_NONE,
	VERDICT_RECORDS_SUFFICE,
	VERDICT_NEEDS_LOCALS
};

static struct hinted_process *find(const struct hinter *hinter, int32_t pid)
{
	struct hinted_process *process;

	HASH_FIND_INT(hinter->processes, &pid, process);
	return process;
}

static struct hinted_process *find_or_add(struct hinter *hinter, int32_t pid)
{
	struct hinted_process *process = find(hinter, pid);

	if (!process) {
		process = alloc_one(struct hinted_process);
		process->pid = pid;
		HASH_ADD_INT(hinter->processes, pid, process);
	}
	return process;
}

/* From each area that overlaps the addresses from @start up to @end. */
static void withdraw(struct hinter *hinter, struct hinted_process *process, uint64_t start,
		     uint64_t end)
{
	size_t kept = 0;

	vec_for_each(area, &process->areas) {
		if (area->start < end && start < area->end)
			hinter->hints->withdraw(hinter->hints, process->pid, area->start,
						area->end);
		else
			process->areas.items[kept++] = *area;
	}
	process->areas.count = kept;
}

static void forget(struct hinter *hinter, struct hinted_process *process)
{
	withdraw(hinter, process, 0, UINT64_MAX);
	HASH_DEL(hinter->processes, process);
	vec_fini(&process->areas);
	free(process);
}

static void forget_all(struct hinter *hinter)
{
	while (hinter->processes)
		forget(hinter, hinter->processes); /* NOLINT(clang-analyzer-unix.Malloc) */
}

void hinter_fini(struct hinter *hinter)
{
	forget_all(hinter);
	vec_fini(&hinter->omits_records);
	map_fini(&hinter->verdicts);
}

static bool is_trusted(const struct hinter *hinter, uint32_t frame)
{
	uint32_t binary = hinter->code->frames.items[frame].binary;

	return (binary >= hinter->omits_records.count || !hinter->omits_records.items[binary]) &&
	       hinter->code->binaries.items[binary].kind == BINARY_FILE;
}

static void distrust_binary(struct hinter *hinter, uint32_t binary)
{
	if (*vec_slot(&hinter->omits_records, binary))
		return;
	hinter->omits_records.items[binary] = true;
	for (struct hinted_process *one = hinter->processes; one; one = one->hh.next) {
		for (size_t i = one->areas.count; i--;) {
			if (i < one->areas.count && one->areas.items[i].binary == binary)
				withdraw(hinter, one, one->areas.items[i].start,
					 one->areas.items[i].end);
		}
	}
}

static uint64_t block_key(const struct hinter *hinter, uint32_t id)
{
	const struct frame *frame = &hinter->code->frames.items[id];

	return pair_key(frame->binary, frame->offset / HINT_BYTES);
}

static bool may_vouch(struct hinter *hinter, uint32_t id)
{
	const struct frame *frame = &hinter->code->frames.items[id];
	uint64_t key = block_key(hinter, id);

	if (!map_get(&hinter->verdicts, key))
		map_set(&hinter->verdicts, key,
			cached_needs_only_records(*hinter->cache, frame->binary,
						  frame->offset / HINT_BYTES * HINT_BYTES,
						  HINT_BYTES) ?
				VERDICT_RECORDS_SUFFICE :
				VERDICT_NEEDS_LOCALS);
	return map_get(&hinter->verdicts, key) == VERDICT_RECORDS_SUFFICE;
}

static enum lesson lesson_of(const struct hinter *hinter, const struct walked_stack *stack,
			     uint32_t index)
{
	const struct unwind_result *result = stack->result;
	const struct unwound_frame *frame = &result->frames[index];
	enum hint hint = hinter->hints->get(hinter->hints, stack->process->pid, frame->address);
	bool is_outermost = index + 1 == result->count && !result->shared;
	/* arm64 sets the register aside. On x86-64 only a frame record shows that a binary does. */
	bool may_cover = hint != HINT_NONE || hinter->code->arch == ARCH_ARM64 ||
			 (frame->is_return && frame->has_record);

	if (!is_trusted(hinter, stack->frames[index]))
		return hint == HINT_NONE ? LESSON_NONE : LESSON_WITHDRAW;
	if (frame->is_return && !frame->has_record && !is_outermost)
		return LESSON_WITHDRAW;
	if (!may_cover || hint == HINT_VOUCHED)
		return LESSON_NONE;
	if (map_get(&hinter->verdicts, block_key(hinter, stack->frames[index])) !=
	    VERDICT_NEEDS_LOCALS)
		return LESSON_VOUCH;
	return hint == HINT_NONE ? LESSON_COVER : LESSON_NONE;
}

/* The first frame from @index on that has a lesson; or the count of frames. */
static uint32_t next_lesson(const struct hinter *hinter, const struct walked_stack *stack,
			    uint32_t index)
{
	while (index < stack->result->count && !lesson_of(hinter, stack, index))
		index++;
	return index;
}

/* Whether nothing beyond the first frame record was copied, so that no hint could do better. */
static bool is_all_left_out(const struct raw_stack *raw)
{
	return !raw->piece_count || raw->pieces[raw->piece_count - 1].address < raw->chain.first;
}

bool hinter_would_learn(const struct hinter *hinter, const struct walked_stack *stack)
{
	const struct raw_stack *raw = stack->raw;
	const struct hinted_process *process;

	/* A chain can start only in a binary that is trusted. */
	if (raw->chain.count ? is_all_left_out(raw) : !is_trusted(hinter, stack->frames[0]))
		return false;
	if (next_lesson(hinter, stack, 0) == stack->result->count)
		return false;
	process = find(hinter, stack->process->pid);
	return !process || !process->is_distrusted;
}

static void cover(struct hinter *hinter, struct hinted_process *process, const struct area *area,
		  uint64_t address)
{
	if (hinter->hints->get(hinter->hints, process->pid, address) != HINT_NONE)
		return;
	if (!vec_any(known, &process->areas,
		     known->start == area->start && known->end == area->end))
		vec_push(&process->areas, *area);
	hinter->hints->cover(hinter->hints, process->pid,
			     address - MIN(address - area->start, COVER_REACH),
			     address + MIN(area->end - address, COVER_REACH));
}

void hinter_learn(struct hinter *hinter, const struct walked_stack *stack)
{
	struct hinted_process *process;

	if (likely(!hinter_would_learn(hinter, stack)))
		return;
	process = find_or_add(hinter, stack->process->pid);
	for (uint32_t i = 0; (i = next_lesson(hinter, stack, i)) < stack->result->count; i++) {
		const struct unwound_frame *frame = &stack->result->frames[i];
		const struct area *area = address_space_find(&stack->process->space,
							     frame->address - frame->is_return);
		enum lesson lesson = lesson_of(hinter, stack, i);

		if (lesson == LESSON_WITHDRAW) {
			distrust_binary(hinter, area->binary);
			withdraw(hinter, process, area->start, area->end);
			continue;
		}
		cover(hinter, process, area, frame->address);
		if (lesson == LESSON_VOUCH && may_vouch(hinter, stack->frames[i]))
			hinter->hints->vouch(hinter->hints, process->pid, frame->address);
	}
}

void hinter_note_failure(struct hinter *hinter, int32_t pid, uint32_t frame)
{
	struct hinted_process *process = find_or_add(hinter, pid);

	distrust_binary(hinter, hinter->code->frames.items[frame].binary);
	process->is_distrusted = true;
	withdraw(hinter, process, 0, UINT64_MAX);
}

static bool ends_program(const struct event *event)
{
	return event->type == EVENT_UNMAP_ALL ||
	       ((event->type == EVENT_FORK || event->type == EVENT_EXIT) &&
		event->tid == event->pid);
}

void hinter_follow(struct hinter *hinter, const struct event *event)
{
	struct hinted_process *process;

	if (event->type == EVENT_RUN_BEGIN ||
	    (event->type == EVENT_UNMAP_ALL && event->pid == PID_UNKNOWN))
		forget_all(hinter);
	else if (ends_program(event) && (process = find(hinter, event->pid)))
		forget(hinter, process);
	else if (event->type == EVENT_MAP && (process = find(hinter, event->pid)))
		withdraw(hinter, process, event->map.start, event->map.end);
}
