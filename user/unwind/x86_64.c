// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>
#include <string.h>

#include "unwind/arch.h"
#include "unwind/x86_64_encoding.h"

#define MAX_FUNCTION_BYTES 65536
#define MAX_PROLOGUE_BYTES 128 /* with the other work that gcc schedules into it */

enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	RIP
};

static bool parse_at(const struct segment *text, uint64_t address, struct x86_encoding *out)
{
	const uint8_t *bytes = segment_at(text, address, 1);

	return bytes && x86_encoding_parse(bytes, text->size - (address - text->address), out);
}

static enum tracked_register tracked(uint8_t reg)
{
	if (reg == X86_RSP)
		return TRACKED_SP;
	return reg == X86_RBP ? TRACKED_FP : UNTRACKED;
}

static void add_push(struct instruction *insn, enum tracked_register reg)
{
	instruction_add(insn, EFFECT_STORE, reg, TRACKED_SP, -8);
	instruction_move_sp(insn, -8);
}

static void add_pop(struct instruction *insn, enum tracked_register reg)
{
	instruction_move_sp(insn, 8);
	instruction_add(insn, EFFECT_LOAD, reg, TRACKED_SP, -8);
}

static void add_return(struct instruction *insn)
{
	add_pop(insn, TRACKED_LINK);
	insn->flow = FLOW_RETURN;
}

/* A jump through the GOT is a tail call. In the PLT's head it passes two words to the loader. */
static void add_got_jump(const struct segment *text, uint64_t address, struct instruction *insn)
{
	const uint8_t *before = segment_at(text, address - 6, 6);

	if (before && before[0] == 0xff && before[1] == 0x35)
		instruction_move_sp(insn, 16);
	add_return(insn);
}

/* Opcode FF: inc, dec, and the call, jump and push of an operand. */
static void decode_indirect(const struct segment *text, uint64_t address,
			    const struct x86_encoding *code, struct instruction *insn)
{
	insn->target = 0;
	if (code->extension == 2)
		insn->flow = FLOW_CALL;
	else if (code->extension == 4 && code->is_rip_relative)
		add_got_jump(text, address, insn);
	else if (code->extension == 6)
		add_push(insn, UNTRACKED);
	else if (code->extension > 1)
		insn->flow = FLOW_STOP;
}

/* Returns false for an instruction that simply goes on to the next. */
static bool decode_flow(const struct x86_encoding *code, struct instruction *insn)
{
	switch (code->opcode) {
	case 0x70 ... 0x7f: /* jcc */
	case 0xe0 ... 0xe3: /* loop, jrcxz */
		insn->flow = FLOW_BRANCH;
		return true;
	case 0xe8:
		insn->flow = FLOW_CALL;
		return true;
	case 0xe9:
	case 0xeb:
		insn->flow = FLOW_JUMP;
		return true;
	case 0xc3:
		add_return(insn);
		return true;
	case 0x90:
		insn->flow = FLOW_PADDING;
		return true;
	case 0xc2: /* returns of other kinds */
	case 0xca ... 0xcc: /* far returns, and int3 */
	case 0xcf:
	case 0xf4: /* hlt */
		insn->flow = FLOW_STOP;
		return true;
	default:
		return false;
	}
}

static bool decode_stack(const struct x86_encoding *code, struct instruction *insn)
{
	switch (code->opcode) {
	case 0x50 ... 0x57:
		add_push(insn, tracked(code->opcode_register));
		return true;
	case 0x58 ... 0x5f:
		add_pop(insn, tracked(code->opcode_register));
		return true;
	case 0x68: /* push of a constant */
	case 0x6a:
	case 0x9c: /* pushf */
		add_push(insn, UNTRACKED);
		return true;
	case 0x8f: /* pop to memory */
	case 0x9d: /* popf */
		add_pop(insn, UNTRACKED);
		return true;
	case 0xc9: /* leave */
		instruction_add(insn, EFFECT_SET, TRACKED_SP, TRACKED_FP, 0);
		add_pop(insn, TRACKED_FP);
		return true;
	default:
		return false;
	}
}

/* The 64-bit moves and sums that build and take down a frame. */
static bool decode_frame_arithmetic(const struct x86_encoding *code, struct instruction *insn)
{
	enum tracked_register reg = tracked(code->reg), rm = tracked(code->rm);

	if (!code->is_wide)
		return false;
	if (code->opcode == 0x89 && code->is_memory) {
		instruction_add(insn, EFFECT_STORE, reg, rm, code->displacement);
	} else if (code->opcode == 0x89) {
		instruction_add(insn, EFFECT_SET, rm, reg, 0);
	} else if (code->opcode == 0x8b || code->opcode == 0x8d) {
		bool is_load = code->opcode == 0x8b && code->is_memory;

		instruction_add(insn, is_load ? EFFECT_LOAD : EFFECT_SET, reg, rm,
				code->displacement);
	} else if ((code->opcode == 0x81 || code->opcode == 0x83) && !code->is_memory &&
		   (code->extension == 0 || code->extension == 5)) {
		instruction_add(insn, EFFECT_SET, rm, rm,
				code->extension ? -code->immediate : code->immediate);
	} else {
		return false;
	}
	return true;
}

/* Any other write leaves a register unknown. Byte operations are ignored: 4 and 5 are AH and CH. */
static void decode_clobbers(const struct x86_encoding *code, struct instruction *insn)
{
	uint8_t opcode = code->opcode;
	bool is_arithmetic = opcode < 0x38; /* add to xor, without cmp */
	bool has_immediate = (opcode == 0x81 || opcode == 0x83) && code->extension != 7;

	if ((is_arithmetic && (opcode & 7) == 3) || opcode == 0x87 || opcode == 0x8b ||
	    opcode == 0x8d)
		instruction_clobber(insn, tracked(code->reg));
	if (!code->is_memory && ((is_arithmetic && (opcode & 7) == 1) || has_immediate ||
				 opcode == 0x87 || opcode == 0x89 || opcode == 0xc7))
		instruction_clobber(insn, tracked(code->rm));
	if ((opcode & 0xf8) == 0x90 || (opcode & 0xf8) == 0xb8)
		instruction_clobber(insn, tracked(code->opcode_register));
}

static void decode_escaped(const struct x86_encoding *code, struct instruction *insn)
{
	if ((code->opcode & 0xf0) == 0x80)
		insn->flow = FLOW_BRANCH;
	else if ((code->opcode & 0xf0) == 0x40) /* cmov */
		instruction_clobber(insn, tracked(code->reg));
	else if (code->opcode == 0x0b || code->opcode == 0xb9) /* ud2, ud1 */
		insn->flow = FLOW_STOP;
	else if (code->opcode == 0x1f)
		insn->flow = FLOW_PADDING;
}

static bool decode(const struct segment *text, uint64_t address, struct instruction *insn)
{
	struct x86_encoding code;

	if (!parse_at(text, address, &code))
		return false;
	*insn = (struct instruction){
		.length = code.length,
		.target = address + code.length + (uint64_t)code.immediate,
	};
	if (code.map == X86_MAP_0F)
		decode_escaped(&code, insn);
	else if (code.map != X86_MAP_PRIMARY)
		return true;
	else if (code.opcode == 0xff)
		decode_indirect(text, address, &code, insn);
	else if (!decode_flow(&code, insn) && !decode_stack(&code, insn) &&
		 !decode_frame_arithmetic(&code, insn))
		decode_clobbers(&code, insn);
	return true;
}

static bool follows_call(const struct segment *text, uint64_t address, uint64_t *target)
{
	const uint8_t *bytes = segment_at(text, address - 5, 5);
	struct x86_encoding code;

	if (bytes && bytes[0] == 0xe8 && x86_encoding_parse(bytes, 5, &code)) {
		*target = address + (uint64_t)code.immediate;
		return true;
	}
	*target = 0;
	for (unsigned int length = 2; length <= 7; length++) {
		bytes = segment_at(text, address - length, length);
		if (bytes && bytes[0] == 0xff && x86_encoding_parse(bytes, length, &code) &&
		    code.extension == 2 && code.length == length)
			return true;
	}
	return false;
}

static bool ends_coroutine(const struct segment *text, uint64_t start)
{
	const uint8_t *bytes = segment_at(text, start, 8);

	if (!bytes)
		return false;
	/* Go's runtime.goexit: nop; call; nop; int3 */
	if (!memcmp(bytes, "\x90\xe8", 2) && !memcmp(bytes + 6, "\x90\xcc", 2))
		return true;
	/* glibc's __start_context: perhaps endbr64; mov %rbx,%rsp */
	return !memcmp(bytes + (memcmp(bytes, "\xf3\x0f\x1e\xfa", 4) ? 0 : 4), "\x48\x89\xdc", 3);
}

/* How many of the @size bytes of @code come before the last @instruction there; or 0. */
static size_t bytes_before_last(const uint8_t *code, size_t size, const char *instruction)
{
	size_t lead = strlen(instruction) - 1;
	const uint8_t *last;

	while ((last = memrchr(code, instruction[lead], size))) {
		size = (size_t)(last - code);
		if (size >= lead && !memcmp(last - lead, instruction, lead))
			return size - lead;
	}
	return 0;
}

/* A frame is set up by "mov %rsp,%rbp", or in code tuned for Atom by "lea (%rsp),%rbp". */
static size_t bytes_before_last_frame(const uint8_t *code, size_t size)
{
	size_t mov = bytes_before_last(code, size, "\x48\x89\xe5");

	return mov + bytes_before_last(code + mov, size - mov, "\x48\x8d\x2c\x24");
}

/* gcc's prologue has "push -8(%r10)" or "push -8(%r13)", and soon after it sets up the frame. */
static bool follows_realignment(const struct segment *text, uint64_t address)
{
	size_t reach = MIN(address - text->address, MAX_FUNCTION_BYTES), start, end;
	const uint8_t *code = segment_at(text, address - reach, reach);

	if (!code)
		return false;
	end = bytes_before_last_frame(code, reach);
	start = end - MIN(end, MAX_PROLOGUE_BYTES);
	/* Leave out the prologue of a short function that comes before. */
	start += bytes_before_last_frame(code + start, end - start);
	return memmem(code + start, end - start, "\x41\xff\x72\xf8", 4) ||
	       memmem(code + start, end - start, "\x41\xff\x75\xf8", 4);
}

/* Where @address is in musl's clone(), counting from its system call; or -1. */
static int musl_clone_offset(const struct segment *text, uint64_t address)
{
	/* syscall; test %eax,%eax; jne parent; xor %ebp,%ebp; pop %rdi; call *%r9; exit */
	static const char code[] = "\x0f\x05\x85\xc0\x75\x0f\x31\xed\x5f\x41\xff\xd1"
				   "\x89\xc7\x31\xc0\xb0\x3c\x0f\x05\xf4";
	const int size = sizeof(code) - 1;

	for (int offset = 0; offset < size; offset++) {
		const uint8_t *bytes = segment_at(text, address - offset, size);

		if (bytes && !memcmp(bytes, code, size))
			return offset;
	}
	return -1;
}

static bool is_thread_entry(const struct segment *text, uint64_t address)
{
	return musl_clone_offset(text, address) >= 6;
}

/* glibc goes on with "test %rax,%rax; jl error; jz child; ret". */
static bool may_follow_clone(const struct segment *text, uint64_t address)
{
	static const uint8_t call_and_test[] = { 0x0f, 0x05, 0x48, 0x85, 0xc0, 0x7c };
	static const uint8_t branch_or_return[] = { 0x74, 0x01, 0xc3 };
	static const uint8_t positions[] = { 2, 5, 7 };

	for (size_t i = 0; i < ARRAY_SIZE(positions); i++) {
		const uint8_t *bytes = segment_at(text, address - positions[i], 10);

		if (bytes && !memcmp(bytes, call_and_test, sizeof(call_and_test)) &&
		    !memcmp(bytes + 7, branch_or_return, sizeof(branch_or_return)))
			return true;
	}
	return musl_clone_offset(text, address) > 0;
}

static bool is_new_thread(const uint64_t *registers)
{
	return !registers[RAX];
}

/* Entry @index of the ucontext's gregs. */
#define GREG(index) (40 + 8 * (index))

const struct unwind_arch unwind_x86_64 = {
	.machine = EM_X86_64,
	.register_count = RIP,
	.sp = RSP,
	.fp = RBP,
	.return_register = RIP,
	.callee_saved = CFI_BIT(RBX) | CFI_BIT(RBP) | CFI_BIT(R12) | CFI_BIT(R13) | CFI_BIT(R14) |
			CFI_BIT(R15),
	.signal.registers = { GREG(13), GREG(12), GREG(14), GREG(11), GREG(9), GREG(8), GREG(10),
			      GREG(15), GREG(0), GREG(1), GREG(2), GREG(3), GREG(4), GREG(5),
			      GREG(6), GREG(7) },
	.signal.pc = GREG(16),
	.sigreturn_code = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", /* mov $15,%rax; syscall */
	.sigreturn_size = 9,
	.system_call_size = 2,
	.decode = decode,
	.follows_call = follows_call,
	.ends_coroutine = ends_coroutine,
	.follows_realignment = follows_realignment,
	.may_follow_clone = may_follow_clone,
	.is_new_thread = is_new_thread,
	.is_thread_entry = is_thread_entry,
};
