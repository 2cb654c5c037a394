// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>
#include <endian.h>
#include <string.h>

#include "unwind/arch.h"

enum {
	X0 = 0,
	X1 = 1,
	X8 = 8,
	X19 = 19,
	FP = 29,
	LR = 30,
	SP = 31
};

#define NOP 0xd503201f
#define SVC 0xd4000001
#define AUTIA1716 0xd503219f
#define BR_X16 0xd61f0200
#define BR_X17 0xd61f0220
#define CLEAR_FP 0xd280001d /* mov x29, #0 */
#define PLT_HEAD_PUSH 0xa9bf7bf0 /* stp x16, x30, [sp, #-16]! */
#define CLONE_SYSTEM_CALL 220
#define MAX_EPILOGUE_BYTES 32

/* Outside @text the result is 0, which is no valid instruction. */
static uint32_t word_at(const struct segment *text, uint64_t address)
{
	const uint8_t *bytes = address % 4 ? NULL : segment_at(text, address, 4);
	uint32_t word = 0;

	if (bytes)
		memcpy(&word, bytes, sizeof(word));
	return le32toh(word);
}

static uint32_t field(uint32_t word, unsigned int low, unsigned int width)
{
	return (word >> low) & ((1U << width) - 1);
}

static int64_t signed_field(uint32_t word, unsigned int low, unsigned int width)
{
	return (int32_t)(word << (32 - low - width)) >> (32 - width);
}

/* The register in the field at bit @low, where 31 is the zero register. */
static enum tracked_register data_register(uint32_t word, unsigned int low)
{
	if (field(word, low, 5) == FP)
		return TRACKED_FP;
	return field(word, low, 5) == LR ? TRACKED_LINK : UNTRACKED;
}

/* The register in the field at bit @low, where 31 is the stack pointer. */
static enum tracked_register base_register(uint32_t word, unsigned int low)
{
	return field(word, low, 5) == SP ? TRACKED_SP : data_register(word, low);
}

/* The group of encodings that holds the branches, and also traps, hints and system instructions. */
static bool is_branch(uint32_t word)
{
	return (word & 0x1c000000) == 0x14000000;
}

/* Hints, barriers and other system instructions: those of the group that go on to the next. */
static bool is_hint(uint32_t word)
{
	return (word & 0xffc00000) == 0xd5000000;
}

static bool is_direct_call(uint32_t word)
{
	return (word & 0xfc000000) == 0x94000000;
}

/* blr, with or without authentication. */
static bool is_indirect_call(uint32_t word)
{
	return (word & 0xfefff000) == 0xd63f0000;
}

/* A PLT entry ends in "add x16, x16, #offset; br x17", a tail call. */
static void decode_plt_jump(const struct segment *text, uint64_t address, struct instruction *insn)
{
	uint64_t add = address - (word_at(text, address - 4) == AUTIA1716 ? 8 : 4);

	if ((word_at(text, add) & 0xffc003ff) != 0x91000210)
		return;
	if (word_at(text, add - 12) == PLT_HEAD_PUSH)
		instruction_move_sp(insn, 16);
	insn->flow = FLOW_RETURN;
}

/*
 * Whether the "br" at @address is a tail call, and not the jump of a switch. It is if the frame record
 * has just been reloaded, or if gcc has copied the target to x16, as it does for no other jump.
 */
static bool is_tail_call(const struct segment *text, uint64_t address)
{
	for (uint64_t back = 4; back <= MAX_EPILOGUE_BYTES; back += 4) {
		uint32_t earlier = word_at(text, address - back);

		if (is_branch(earlier) && !is_hint(earlier))
			break;
		if ((earlier & 0xfe407fff) == 0xa8407bfd || /* ldp x29, x30, [sp...] */
		    ((earlier & 0xffe0ffff) == 0xaa0003f0 && word_at(text, address) == BR_X16))
			return true;
	}
	return false;
}

static void decode_branch(const struct segment *text, uint64_t address, uint32_t word,
			  struct instruction *insn)
{
	if (is_direct_call(word) || is_indirect_call(word)) {
		insn->flow = FLOW_CALL;
		insn->target = is_direct_call(word) ? address + 4 * signed_field(word, 0, 26) : 0;
		instruction_clobber(insn, TRACKED_LINK);
	} else if ((word & 0xfc000000) == 0x14000000) {
		insn->flow = FLOW_JUMP;
		insn->target = address + 4 * signed_field(word, 0, 26);
	} else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) {
		insn->flow = FLOW_BRANCH; /* b.cond, cbz */
		insn->target = address + 4 * signed_field(word, 5, 19);
	} else if ((word & 0x7e000000) == 0x36000000) {
		insn->flow = FLOW_BRANCH; /* tbz */
		insn->target = address + 4 * signed_field(word, 5, 14);
	} else if (word == 0xd65f03c0 || (word & 0xfffffbff) == 0xd65f0bff) {
		insn->flow = FLOW_RETURN; /* ret, retaa, retab */
	} else if (word == NOP) {
		insn->flow = FLOW_PADDING;
	} else if (word != SVC && !is_hint(word)) {
		insn->flow = FLOW_STOP;
		if (word == BR_X17)
			decode_plt_jump(text, address, insn);
		if ((word & 0xfffffc1f) == 0xd61f0000 && is_tail_call(text, address))
			insn->flow = FLOW_RETURN;
	}
}

/* A load or store of one register or two. */
struct transfer {
	bool is_pair;
	bool is_load;
	bool is_64_bit;
	bool writes_back;
	bool is_post_indexed;
	int64_t offset;
};

/* Returns false for forms without a constant offset. */
static bool parse_transfer(uint32_t word, struct transfer *out)
{
	uint32_t size = field(word, 30, 2);
	uint32_t indexing = 0;

	*out = (struct transfer){ .is_load = field(word, 22, 2), .is_64_bit = size == 3 };
	if ((word & 0x3a000000) == 0x28000000) {
		uint32_t scale = 2 + (field(word, 26, 1) ? size : size / 2);

		out->is_pair = true;
		out->is_load = field(word, 22, 1);
		out->is_64_bit = size == 2;
		out->offset = signed_field(word, 15, 7) * (1 << scale);
		indexing = field(word, 23, 2);
	} else if ((word & 0x3b200000) == 0x38000000) {
		out->offset = signed_field(word, 12, 9);
		indexing = field(word, 10, 2);
	} else if ((word & 0x3b000000) == 0x39000000) {
		out->offset = (int64_t)field(word, 10, 12) << size;
	} else {
		return false;
	}
	out->writes_back = indexing & 1;
	out->is_post_indexed = indexing == 1;
	return true;
}

static void decode_transfer(uint32_t word, struct instruction *insn)
{
	enum tracked_register base = base_register(word, 5);
	struct transfer transfer;

	if (!parse_transfer(word, &transfer))
		return;
	for (int i = 0; i <= transfer.is_pair && !field(word, 26, 1); i++) {
		instruction_add(insn, transfer.is_load ? EFFECT_LOAD : EFFECT_STORE,
				data_register(word, 10 * i), transfer.is_64_bit ? base : UNTRACKED,
				(transfer.is_post_indexed ? 0 : transfer.offset) + 8L * i);
	}
	if (transfer.writes_back)
		instruction_add(insn, EFFECT_SET, base, base, transfer.offset);
}

/* A frame of 4 KB or more is made by "mov xN, #size" and, soon after, "sub sp, sp, xN". */
static void decode_large_frame(const struct segment *text, uint64_t address, uint32_t word,
			       struct instruction *insn)
{
	for (uint64_t back = 4; back <= 64; back += 4) {
		uint32_t earlier = word_at(text, address - back);
		int64_t size = field(earlier, 5, 16);

		if (is_branch(earlier) && !is_hint(earlier))
			break;
		if (field(earlier, 0, 5) != field(word, 16, 5))
			continue;
		if ((earlier & 0xffe00000) != 0xd2800000)
			break;
		instruction_move_sp(insn, field(word, 30, 1) ? -size : size);
		return;
	}
	instruction_clobber(insn, TRACKED_SP);
}

static void decode_arithmetic(uint32_t word, struct instruction *insn)
{
	bool is_extended_sum = (word & 0x3fe00000) == 0x0b200000;
	bool is_logical_immediate = (word & 0x1f800000) == 0x12000000 && field(word, 29, 2) != 3;

	if ((word & 0xbf800000) == 0x91000000) { /* add or sub of a constant */
		int64_t amount = (int64_t)field(word, 10, 12) << (12 * field(word, 22, 1));

		instruction_add(insn, EFFECT_SET, base_register(word, 0), base_register(word, 5),
				field(word, 30, 1) ? -amount : amount);
	} else if (is_extended_sum || is_logical_immediate) {
		instruction_clobber(insn, base_register(word, 0));
	} else {
		instruction_clobber(insn, data_register(word, 0));
	}
}

static bool decode(const struct segment *text, uint64_t address, struct instruction *insn)
{
	uint32_t word = word_at(text, address);

	*insn = (struct instruction){ .length = 4 };
	if (is_branch(word))
		decode_branch(text, address, word, insn);
	else if ((word & 0xbfe0ffff) == 0x8b2063ff) /* add or sub sp, sp, xN */
		decode_large_frame(text, address, word, insn);
	else if ((word & 0x0a000000) == 0x08000000)
		decode_transfer(word, insn);
	else if ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000)
		decode_arithmetic(word, insn);
	return word > 0xffff; /* smaller words are udf, the undefined instruction */
}

static bool follows_call(const struct segment *text, uint64_t address, uint64_t *target)
{
	struct instruction insn;

	decode(text, address - 4, &insn);
	*target = insn.target;
	return insn.flow == FLOW_CALL;
}

static bool ends_coroutine(const struct segment *text, uint64_t start)
{
	/* Go's runtime.goexit: mov x0, x0; bl */
	if (word_at(text, start) == 0xaa0003e0 && is_direct_call(word_at(text, start + 4)))
		return true;
	/* glibc's __startcontext: perhaps a landing pad; mov x0, x19; cbnz x0 */
	start += is_hint(word_at(text, start)) ? 4 : 0;
	return word_at(text, start) == 0xaa1303e0 &&
	       (word_at(text, start + 4) & 0xff00001f) == 0xb5000000;
}

/* Up to two instructions past the system call, the CFI is still the parent's. */
static bool may_follow_clone(const struct segment *text, uint64_t address)
{
	return word_at(text, address - 4) == SVC || word_at(text, address - 8) == SVC;
}

static bool is_new_thread(const uint64_t *registers)
{
	return registers[X8] == CLONE_SYSTEM_CALL && !registers[X0] &&
	       registers[X1] == registers[SP];
}

static bool is_thread_entry(const struct segment *text, uint64_t address)
{
	/* ldp x1, x0, [sp], #16; blr x1; and the system call exit */
	static const uint32_t code[] = { 0xa8c103e1, 0xd63f0020, 0xd2800ba8, SVC };

	/* Newer versions clear the frame pointer first. */
	address += word_at(text, address) == CLEAR_FP ? 4 : 0;
	for (uint64_t start = address; address - start < sizeof(code); start -= 4) {
		size_t same = 0;

		while (same < ARRAY_SIZE(code) && word_at(text, start + 4 * same) == code[same])
			same++;
		if (same == ARRAY_SIZE(code))
			return true;
	}
	return false;
}

/* Entry @index of the sigcontext's regs, which follows a siginfo and the ucontext's head. */
#define SAVED(index) (312 + 8 * (index))
#define SAVED_FOUR(index) SAVED(index), SAVED((index) + 1), SAVED((index) + 2), SAVED((index) + 3)

const struct unwind_arch unwind_arm64 = {
	.machine = EM_AARCH64,
	.register_count = SP + 1,
	.sp = SP,
	.fp = FP,
	.return_register = LR,
	.has_link_register = true,
	.callee_saved = CFI_BIT(LR) - CFI_BIT(X19),
	.default_pac_mask = UINT64_C(0xffff) << 48,
	.signal.registers = { SAVED_FOUR(0), SAVED_FOUR(4), SAVED_FOUR(8), SAVED_FOUR(12),
			      SAVED_FOUR(16), SAVED_FOUR(20), SAVED_FOUR(24), SAVED_FOUR(28) },
	.signal.pc = SAVED(32),
	.sigreturn_code = "\x68\x11\x80\xd2\x01\x00\x00\xd4", /* mov x8, #139; svc #0 */
	.sigreturn_size = 8,
	.system_call_size = 4,
	.decode = decode,
	.follows_call = follows_call,
	.ends_coroutine = ends_coroutine,
	.may_follow_clone = may_follow_clone,
	.is_new_thread = is_new_thread,
	.is_thread_entry = is_thread_entry,
};
