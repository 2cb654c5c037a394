// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/scouts.h"

#include "util/alloc.h"

/* A frame of a trail's last complete stack. */
struct level {
	uint32_t key;
	uint32_t stack; /* of this frame and its callers, within the trail's known depth */
};

struct scout_trail {
	vec_of(struct level) levels; /* the outermost first */
	uint32_t known_depth;
};

struct scout {
	void *follower;
	struct unwound_frame unwound[MAX_TRAIL_DEPTH]; /* a deeper stack is left to the stage */
	uint32_t frames[MAX_TRAIL_DEPTH];
	struct scout_trail trails[TRAIL_COUNT];
};

struct party {
	struct scouts scouts;
	struct scouted_stage stage;
	uint32_t generation;
	struct scout each[];
};

static void brief(struct scouts *scouts)
{
	struct party *party = container_of(scouts, struct party, scouts);
	const void *cache = *party->stage.cache;

	for (size_t i = 0; cache && i < scouts->count; i++)
		party->each[i].follower = cached_follow(party->each[i].follower, cache);
	party->generation = cache ? cached_generation(cache) : 0;
}

/* 0 if the stage has given it no frame yet. */
static uint32_t frame_of(const struct party *party, uint32_t key)
{
	const id_vec *frames = party->stage.frames_by_key;

	return key < frames->count ? frames->items[key] : 0;
}

/* Follow the unwinder's trail, and find as many of its stacks as the catalog has. */
static void extend_trail(const struct party *party, struct scout_trail *trail,
			 const struct unwind_result *result)
{
	uint32_t depth = result->shared + result->count,
		 known = MIN(trail->known_depth, result->shared);
	struct level *levels = vec_reserve(&trail->levels, depth);
	uint32_t stack = known ? levels[known - 1].stack : 0;

	for (uint32_t i = 0; i < result->count; i++)
		levels[depth - 1 - i].key = result->frames[i].key;
	while (known < depth && (stack = code_stack_find(party->stage.code, stack,
							 frame_of(party, levels[known].key))))
		levels[known++].stack = stack;
	trail->levels.count = depth;
	trail->known_depth = known;
}

static bool teaches_hinter(const struct party *party, struct scout *scout,
			   const struct process *process, const struct raw_stack *raw,
			   const struct unwind_result *result)
{
	if (!party->stage.hinter->hints)
		return false;
	for (uint32_t i = 0; i < result->count; i++)
		scout->frames[i] = frame_of(party, result->frames[i].key);
	return hinter_would_learn(party->stage.hinter,
				  &(struct walked_stack){ process, raw, result, scout->frames });
}

static void put_forecast(const struct party *party, const struct process *process,
			 const struct scout_trail *trail, const struct unwind_result *result,
			 id_vec *out)
{
	const struct level *levels = trail->levels.items;
	uint32_t known = trail->known_depth, count = trail->levels.count - known;
	size_t words = sizeof(struct forecast) / sizeof(uint32_t) + count;
	struct forecast *forecast = (void *)(vec_reserve(out, out->count + words) + out->count);

	*forecast = (struct forecast){ .layout = process->layout,
				       .generation = party->generation,
				       .outer_stack = known ? levels[known - 1].stack : 0,
				       .leaf = frame_of(party, result->frames[0].key),
				       .frame_count = count,
				       .last_method = result->last_method,
				       .worst_method = result->worst_method };
	for (uint32_t i = 0; i < count; i++) {
		forecast->frames[i] = frame_of(party, levels[known + count - 1 - i].key);
		if (!forecast->frames[i])
			return;
	}
	out->count += words;
}

static void forecast(struct scouts *scouts, size_t number, int32_t pid, int32_t tid,
		     const struct raw_stack *raw, id_vec *out)
{
	struct party *party = container_of(scouts, struct party, scouts);
	struct scout *scout = &party->each[number];
	const struct process *process = processes_find(party->stage.processes, pid);
	struct unwind_result result = { .frames = scout->unwound };
	uint32_t trail = (uint32_t)tid % TRAIL_COUNT;

	if (!scout->follower || !process || !raw->register_mask || raw->user_depth ||
	    raw->is_32_bit || raw->in_guest || raw->kernel_only)
		return;
	cached_unwinder.unwind(scout->follower,
			       &(struct unwind_input){ raw, &process->space, process->layout, trail,
						       MAX_TRAIL_DEPTH },
			       &result);
	if (result.end != END_COMPLETE)
		return;
	extend_trail(party, &scout->trails[trail], &result);
	if (result.count && !teaches_hinter(party, scout, process, raw, &result))
		put_forecast(party, process, &scout->trails[trail], &result, out);
}

static void expect(const struct scouts *scouts, const uint32_t *words)
{
	const struct code *code = container_of(scouts, struct party, scouts)->stage.code;
	const struct forecast *forecast = (const void *)words;

	__builtin_prefetch(&code->stacks.items[forecast->outer_stack]);
	__builtin_prefetch(&code->frames.items[forecast->leaf]);
	if (forecast->frame_count)
		__builtin_prefetch(&code->recent_children.items[forecast->outer_stack]);
}

struct scouts *scouts_new(size_t count, const struct scouted_stage *stage)
{
	struct party *party = alloc_zeroed(1, sizeof(*party) + count * sizeof(*party->each));

	party->scouts = (struct scouts){ count, brief, forecast, expect };
	party->stage = *stage;
	return &party->scouts;
}

void scouts_forget(struct scouts *scouts)
{
	for (size_t i = 0; scouts && i < scouts->count; i++) {
		struct scout *scout = &container_of(scouts, struct party, scouts)->each[i];

		if (!scout->follower)
			continue;
		cached_unwinder.cache_free(scout->follower);
		scout->follower = NULL;
		for (size_t trail = 0; trail < TRAIL_COUNT; trail++)
			vec_fini(&scout->trails[trail].levels);
	}
}

void scouts_free(struct scouts *scouts)
{
	scouts_forget(scouts);
	if (scouts)
		free(container_of(scouts, struct party, scouts));
}
