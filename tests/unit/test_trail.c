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

UNIT_MAIN(TEST(an_unchanged_stack_is_met_at_any_frame),
	  TEST(the_same_frames_under_another_caller_are_not_met),
	  TEST(a_frame_pointer_matters_only_where_a_rule_uses_it),
	  TEST(a_cut_copy_is_not_completed_from_an_earlier_sample),
	  TEST(new_mappings_or_rules_end_a_trail), TEST(a_trail_ends_at_a_step_that_is_not_plain))
