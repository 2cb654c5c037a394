// SPDX-License-Identifier: GPL-2.0-or-later
/* A trail over a made-up stack: outermost, then outer, middle and inner, 64 bytes each. */
#include "unit.h"
#include "unwind/trail.h"
#include "util/alloc.h"

#define BASE 0x7000
#define FRAME_BYTES 64ULL
#define WORDS_A_FRAME (FRAME_BYTES / 8)

enum frame_number {
	INNER,
	MIDDLE,
	OUTER,
	OUTERMOST,
	FRAME_COUNT
};

struct scene {
	uint64_t words[FRAME_COUNT][WORDS_A_FRAME];
	struct step steps[FRAME_COUNT];
	uint64_t epoch;
	struct trail trail;
};

static uint64_t *return_slot(struct scene *scene, enum frame_number frame)
{
	return &scene->words[frame][WORDS_A_FRAME - 1];
}

static uint64_t *fp_slot(struct scene *scene, enum frame_number frame)
{
	return &scene->words[frame][WORDS_A_FRAME - 2];
}

/* Only the middle frame saves the frame pointer. @outer_kind is the rule of its caller. */
static struct scene *scene_new(enum rule_kind outer_kind)
{
	struct scene *scene = alloc_one(struct scene);

	for (size_t frame = 0; frame < FRAME_COUNT; frame++) {
		scene->steps[frame] = (struct step){ BASE + frame * FRAME_BYTES,
						     0x100 + frame,
						     0xf0,
						     { RULE_SP, FRAME_BYTES, -8, IN_REGISTER } };
		*return_slot(scene, frame) = 0x100 + frame + 1;
	}
	scene->steps[MIDDLE].rule.fp_offset = -16;
	*fp_slot(scene, MIDDLE) = 0xf0;
	scene->steps[OUTER].rule.kind = outer_kind;
	scene->steps[OUTERMOST].rule.kind = RULE_OUTERMOST;
	trail_extend(&scene->trail, scene->steps, FRAME_COUNT);
	return scene;
}

/* Frees @scene. How many frames a walk that enters @frame with @fp would take from the trail. */
static uint32_t meeting(struct scene *scene, size_t copied_frames, enum frame_number frame,
			uint64_t fp)
{
	struct stack_piece piece = { BASE, copied_frames * FRAME_BYTES, (void *)scene->words };
	struct raw_stack raw = { .pieces = &piece, .piece_count = 1 };
	struct cursor cursor = { .raw = &raw, .address_mask = UINT64_MAX };
	const struct step *step = &scene->steps[frame];
	uint32_t shared = 0;

	trail_check(&scene->trail, scene->epoch, &cursor);
	if (trail_meets(&scene->trail, step->sp, step->pc, fp))
		shared = scene->trail.points.count;
	vec_fini(&scene->trail.points);
	free(scene);
	return shared;
}

static void an_unchanged_stack_is_met_at_any_frame(void)
{
	CU_ASSERT_EQUAL(meeting(scene_new(RULE_SP), FRAME_COUNT, INNER, 0xf0), 4);
	CU_ASSERT_EQUAL(meeting(scene_new(RULE_FP), FRAME_COUNT, OUTER, 0xf0), 2);
}

static void the_same_frames_under_another_caller_are_not_met(void)
{
	struct scene *scene = scene_new(RULE_SP);

	*return_slot(scene, MIDDLE) = 0x999;
	CU_ASSERT_EQUAL(meeting(scene, FRAME_COUNT, INNER, 0xf0), 0);
}

static void a_frame_pointer_matters_only_where_a_rule_uses_it(void)
{
	for (enum rule_kind kind = RULE_SP; kind <= RULE_FP; kind++) {
		struct scene *scene = scene_new(kind);

		*fp_slot(scene, MIDDLE) = 0xbad;
		CU_ASSERT_EQUAL(meeting(scene, FRAME_COUNT, INNER, 0xf0), kind == RULE_SP ? 4 : 0);
		CU_ASSERT_EQUAL(meeting(scene_new(kind), FRAME_COUNT, OUTER, 0xbad),
				kind == RULE_SP ? 2 : 0);
		CU_ASSERT_EQUAL(meeting(scene_new(kind), FRAME_COUNT, INNER, 0xbad), 4);
	}
}

static void a_cut_copy_is_not_completed_from_an_earlier_sample(void)
{
	CU_ASSERT_EQUAL(meeting(scene_new(RULE_SP), 2, INNER, 0xf0), 0);
}

static void new_mappings_or_rules_end_a_trail(void)
{
	struct scene *scene = scene_new(RULE_SP);

	scene->epoch++;
	CU_ASSERT_EQUAL(meeting(scene, FRAME_COUNT, INNER, 0xf0), 0);
}

static void a_trail_ends_at_a_step_that_is_not_plain(void)
{
	CU_ASSERT_EQUAL(meeting(scene_new(RULE_NONE), FRAME_COUNT, INNER, 0xf0), 0);
}

/* The same frames, each with a record that leads to the next. @links is then their chain. */
static struct scene *linked_scene_new(uint64_t links[OUTERMOST])
{
	struct scene *scene = alloc_one(struct scene);

	for (size_t frame = 0; frame < FRAME_COUNT; frame++) {
		uint64_t sp = BASE + frame * FRAME_BYTES;

		scene->steps[frame] = (struct step){ sp,
						     0x100 + frame,
						     frame == OUTERMOST ? 0 : sp + FRAME_BYTES - 16,
						     { RULE_FP, 16, -8, -16 } };
		if (frame != OUTERMOST)
			links[frame] =
				(0x100 + frame + 1) | (frame == OUTER ? 0 : FRAME_BYTES / 8 << 48);
	}
	scene->steps[OUTERMOST].rule.kind = RULE_OUTERMOST;
	trail_extend(&scene->trail, scene->steps, FRAME_COUNT);
	return scene;
}

/* Frees @scene. How many waypoints hold in a stack that is only @links, from @first on. */
static size_t held_by_links(struct scene *scene, const uint64_t links[OUTERMOST], uint64_t first)
{
	struct raw_stack raw = { .chain = { first,
					    first + link_step(links[0]) + link_step(links[1]),
					    links, OUTERMOST } };
	size_t count;

	trail_check(&scene->trail, scene->epoch, &(struct cursor){ .raw = &raw });
	count = scene->trail.points.count;
	vec_fini(&scene->trail.points);
	free(scene);
	return count;
}

static void links_keep_a_trail_only_as_far_as_they_are_the_same(void)
{
	const uint64_t first = BASE + FRAME_BYTES - 16;
	uint64_t links[OUTERMOST];
	struct scene *scene;

	CU_ASSERT_EQUAL(held_by_links(linked_scene_new(links), links, first), 4);
	CU_ASSERT_EQUAL(held_by_links(linked_scene_new(links), links, first + 16), 1);
	scene = linked_scene_new(links);
	links[MIDDLE]++;
	CU_ASSERT_EQUAL(held_by_links(scene, links, first), 2);
	scene = linked_scene_new(links);
	links[INNER] += 2ULL << 48;
	CU_ASSERT_EQUAL(held_by_links(scene, links, first - 16), 3);
}

static void a_chain_has_two_words_a_link_and_no_others(void)
{
	const uint64_t links[] = { 0x111 | 8ULL << 48 | 1ULL << 63, 0x222 | 2ULL << 48, 0x333 };
	const uint64_t words[][2] = {
		{ 0x58, 0x333 }, { 0x00, BASE + 0x40 }, { 0x50, 0 },
		{ 0x48, 0x222 }, { 0x08, 0x111 },	{ 0x40, BASE + 0x50 }
	};
	const struct raw_stack raw = { .chain = { BASE, BASE + 0x50, links, ARRAY_SIZE(links) } };
	struct cursor cursor;
	size_t readable = 0;
	uint64_t word;

	cursor_init(&cursor, &unwind_arm64, &raw);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		CU_ASSERT(cursor_read(&cursor, BASE + words[i][0], &word) && word == words[i][1]);
	CU_ASSERT(!cursor_read(&cursor, BASE - 8, &word) && !cursor.has_lacked_local);
	for (uint64_t at = BASE - 32; at < BASE + 0x100; at++)
		readable += cursor_read(&cursor, at, &word);
	CU_ASSERT_EQUAL(readable, ARRAY_SIZE(words));
	CU_ASSERT(cursor.has_lacked_local);
}

UNIT_MAIN(TEST(links_keep_a_trail_only_as_far_as_they_are_the_same),
	  TEST(a_chain_has_two_words_a_link_and_no_others),
	  TEST(an_unchanged_stack_is_met_at_any_frame),
	  TEST(the_same_frames_under_another_caller_are_not_met),
	  TEST(a_frame_pointer_matters_only_where_a_rule_uses_it),
	  TEST(a_cut_copy_is_not_completed_from_an_earlier_sample),
	  TEST(new_mappings_or_rules_end_a_trail), TEST(a_trail_ends_at_a_step_that_is_not_plain))
