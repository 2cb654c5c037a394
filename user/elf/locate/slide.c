// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/locate/slide.h"

#include "util/sorted.h"
#include "util/bytes.h"

#define PAGE 4096ULL
#define MAX_ANCHORS 64
#define MAX_STEPS 50000000
#define CALL_WEIGHT 64

/* Where macOS links programs, and the most that it slides them. */
#define MACOS_PROGRAM_BASE 0x100000000ULL
#define MACOS_MAX_SLIDE 0x10000000ULL

struct seen {
	uint64_t address;
	bool is_return;
};

struct contest {
	const struct program_text *text;
	vec_of(struct seen) seen; /* by address */
	uint64_t steps;
	uint64_t best_slide;
	uint64_t best_score;
	bool tied;
};

/* The length of the x86 instruction "call r/m64" that has this ModRM byte; 0 for any other. */
static unsigned int x86_indirect_call_length(uint8_t modrm, uint8_t sib)
{
	unsigned int mode = modrm >> 6, base = modrm & 7;
	bool has_sib = mode != 3 && base == 4;

	if ((modrm >> 3 & 7) != 2)
		return 0;
	if (mode == 2 || (!mode && (has_sib ? sib & 7 : base) == 5))
		return 6 + has_sib;
	return 2 + has_sib + (mode == 1);
}

static bool follows_x86_call(const uint8_t *after, uint64_t available)
{
	if (available >= 5 && after[-5] == 0xe8)
		return true;
	for (unsigned int length = 2; length <= MIN(available, 7); length++) {
		const uint8_t *start = after - length;

		if (start[0] == 0xff &&
		    x86_indirect_call_length(start[1], length > 2 ? start[2] : 0) == length)
			return true;
	}
	return false;
}

static bool follows_arm64_call(const uint8_t *after, uint64_t available)
{
	struct bytes code = bytes_over(after - MIN(available, 4), MIN(available, 4));
	uint32_t instruction = bytes_u32(&code);

	/* bl; blr, with or without authentication */
	return (instruction & 0xfc000000) == 0x94000000 || (instruction & 0xfefff000) == 0xd63f0000;
}

static bool follows_call(const struct program_text *text, uint64_t address)
{
	uint64_t into = address - text->start;

	return text->arch == ARCH_ARM64 ? follows_arm64_call(text->code + into, into) :
					  follows_x86_call(text->code + into, into);
}

static uint64_t score(struct contest *contest, uint64_t slide)
{
	const struct program_text *text = contest->text;
	const struct seen *seen = contest->seen.items;
	size_t count = contest->seen.count;
	uint64_t inside = 0, calls = 0, misfits = 0;

	for (size_t i = count_starting_by(seen, count, sizeof(*seen), text->start + slide - 1);
	     i < count && seen[i].address - slide - text->start < text->end - text->start; i++) {
		contest->steps++;
		inside++;
		if (!seen[i].is_return || !text->code)
			continue;
		/* A stack walked by frame pointers has the odd stale entry. */
		if (follows_call(text, seen[i].address - slide))
			calls++;
		else if (++misfits > 1 + calls / 4)
			return 0;
	}
	return misfits * 4 > calls ? 0 : inside + calls * CALL_WEIGHT;
}

static void try_slides_around(struct contest *contest, uint64_t anchor)
{
	const struct program_text *text = contest->text;

	for (uint64_t page = text->start / PAGE;
	     page <= text->end / PAGE && contest->steps++ < MAX_STEPS; page++) {
		uint64_t slide = (anchor / PAGE - page) * PAGE, points;

		if (slide == contest->best_slide ||
		    (text->base == MACOS_PROGRAM_BASE && slide > MACOS_MAX_SLIDE))
			continue;
		points = score(contest, slide);
		if (points && points >= contest->best_score) {
			contest->tied = points == contest->best_score;
			contest->best_score = points;
			contest->best_slide = slide;
		}
	}
}

/* Each address once. One that is also a PC need not follow a call. */
static void gather_addresses(struct contest *contest, const struct code *code)
{
	size_t kept = 0;

	vec_for_each(frame, &code->frames) {
		if (!frame->binary && frame->kind != FRAME_NAME)
			vec_push(&contest->seen,
				 (struct seen){ frame->offset, frame->kind == FRAME_RETURN });
	}
	vec_sort(&contest->seen, compare_starts);
	vec_for_each(seen, &contest->seen) {
		if (kept && contest->seen.items[kept - 1].address == seen->address)
			contest->seen.items[kept - 1].is_return &= seen->is_return;
		else
			contest->seen.items[kept++] = *seen;
	}
	contest->seen.count = kept;
}

bool slide_infer(const struct program_text *text, const struct code *code, uint64_t *slide)
{
	struct contest contest = { .text = text, .best_slide = 1 };
	uint64_t next_anchor = 0;
	size_t anchors = 0;

	gather_addresses(&contest, code);
	/*
	 * Suppose that an address, the anchor, is in the program, and try it in each page. Anchors
	 * half a program apart are enough to try every cluster of addresses.
	 */
	vec_for_each(seen, &contest.seen) {
		if (seen->address < next_anchor || anchors++ >= MAX_ANCHORS)
			continue;
		try_slides_around(&contest, seen->address);
		next_anchor = seen->address + MAX((text->end - text->start) / 2, PAGE);
	}
	vec_fini(&contest.seen);
	*slide = contest.best_slide;
	return contest.best_score && !contest.tied && contest.steps < MAX_STEPS;
}
