// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/module/decode_stack.h"

_Static_assert(PMCSAMPLE_LINK_CALLER(~0ULL) == LINK_CALLER_MASK &&
		       PMCSAMPLE_LINK_STEP_SHIFT == LINK_STEP_SHIFT &&
		       PMCSAMPLE_MAX_LINK_STEP == LINK_STEP_MASK &&
		       PMCSAMPLE_LINK_DOUBTED == LINK_DOUBTED, /* NOLINT */
	       "as in the ABI");

/* Gather the STACK and CHAIN records from @at on. Returns their end, or NULL. */
static const uint8_t *gather_pieces(struct stack_decoder *decoder, const uint8_t *at,
				    const uint8_t *end, uint64_t wanted_bytes,
				    struct frame_chain *chain)
{
	decoder->pieces.count = 0;
	chain->count = 0;
	while (wanted_bytes) {
		const struct pmcsample_stack *run = (const void *)at;
		const struct pmcsample_chain *links = (const void *)at;
		uint64_t size;

		if (at == end || !record_fits(at, end))
			return NULL;
		at += run->header.size;
		size = run->header.size -
		       (run->header.type == PMCSAMPLE_RECORD_CHAIN ? sizeof(*links) : sizeof(*run));
		if (run->header.type == PMCSAMPLE_RECORD_STACK && size <= wanted_bytes)
			vec_push(&decoder->pieces,
				 (struct stack_piece){ run->address, size, run->data });
		else if (run->header.type == PMCSAMPLE_RECORD_CHAIN && size <= wanted_bytes)
			*chain = (struct frame_chain){ links->first, links->last,
						       (const uint64_t *)links->links,
						       size / sizeof(uint64_t) };
		else if (run->header.type == PMCSAMPLE_RECORD_PAD ||
			 run->header.type == PMCSAMPLE_RECORD_CPU)
			continue;
		else
			return NULL;
		wanted_bytes -= size;
	}
	return at;
}

/* Each size is a constant, so that the copy is made in line. */
static bool copy_registers(const struct pmcsample_sample *sample, struct raw_stack *raw)
{
	raw->register_mask = 0;
	raw->user_pc = 0;
	if (sample->nr_regs == PMCSAMPLE_ARM64_REGS)
		memcpy(raw->registers, sample->words, (PMCSAMPLE_ARM64_REGS - 1) * sizeof(__u64));
	else if (sample->nr_regs == PMCSAMPLE_X86_64_REGS)
		memcpy(raw->registers, sample->words, (PMCSAMPLE_X86_64_REGS - 1) * sizeof(__u64));
	else
		return !sample->nr_regs;
	raw->register_mask = (1ULL << (sample->nr_regs - 1)) - 1;
	raw->user_pc = sample->words[sample->nr_regs - 1];
	return true;
}

const uint8_t *decode_stack(struct stack_decoder *decoder, const uint8_t *at, size_t offset,
			    const uint8_t *end, struct raw_stack *raw, struct call_stack *stack)
{
	const struct pmcsample_sample *sample = (const void *)(at + offset);
	size_t size = ((const struct pmcsample_header *)at)->size;
	size_t words = sample->nr_regs + sample->nr_kernel_frames;

	if (offset + sizeof(*sample) + words * sizeof(__u64) > size || !copy_registers(sample, raw))
		return NULL;
	end = gather_pieces(decoder, at + size, end, sample->stack_bytes, &raw->chain);

	raw->kernel_chain = (const uint64_t *)sample->words + sample->nr_regs;
	raw->kernel_depth = sample->nr_kernel_frames;
	raw->forecast = NULL;
	raw->user_chain = NULL;
	raw->user_depth = 0;
	raw->pac_mask = decoder->pac_mask;
	raw->pieces = decoder->pieces.items;
	raw->piece_count = decoder->pieces.count;
	raw->hit_limit = sample->stack_end == PMCSAMPLE_STACK_LIMIT;
	raw->out_of_time = sample->flags & PMCSAMPLE_SAMPLE_STACK_LATE;
	raw->shed = sample->stack_end == PMCSAMPLE_STACK_SHED;
	raw->is_32_bit = sample->flags & PMCSAMPLE_SAMPLE_COMPAT;
	raw->in_guest = sample->flags & PMCSAMPLE_SAMPLE_GUEST;
	raw->kernel_only = !sample->nr_regs;
	raw->kernel_chain_cut = sample->flags & PMCSAMPLE_SAMPLE_KERNEL_CUT;
	/* Under --max-stack 0 the module reports no copy at all, but the limit is still the cause. */
	raw->hit_limit |=
		sample->stack_end == PMCSAMPLE_STACK_NONE && sample->nr_regs && !raw->is_32_bit;
	*stack = (struct call_stack){ .raw = raw, .pc = sample->pc, .sp = sample->sp };
	return end;
}
