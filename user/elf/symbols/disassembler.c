// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/disassembler.h"

#include <stdio.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/bytes.h"

#if HAVE_CAPSTONE
#include <capstone/capstone.h>

/*
 * Relocating Capstone's tables takes longer than all the rest of our start-up, so it is loaded only
 * when it is needed, and then stays.
 */
#ifdef LINKED_STATICALLY
#define load_library() ((void *)"")
#define library_function(library, name) (name)
#else
#include <dlfcn.h>
#define spelled(text) #text
#define library_name(version) "libcapstone.so." spelled(version)
#define load_library() dlopen(library_name(CS_API_MAJOR), RTLD_LAZY)
#define library_function(library, name) ((__typeof__(name) *)dlsym(library, #name))
#endif

#define capstone(disassembler, name) library_function((disassembler)->library, cs_##name)

struct disassembler {
	void *library;
	enum arch arch;
	csh handle;
	cs_insn *instruction;
};

struct disassembler *disassembler_new(enum arch arch, struct error *err)
{
	struct disassembler made = { .library = load_library(), .arch = arch };

	if (!made.library) {
		error_set(err, ENOENT, "Capstone %d is not installed; install libcapstone%d",
			  CS_API_MAJOR, CS_API_MAJOR);
		return NULL;
	}
	if (arch == ARCH_UNKNOWN ||
	    capstone(&made, open)(arch == ARCH_ARM64 ? CS_ARCH_ARM64 : CS_ARCH_X86,
				  arch == ARCH_ARM64 ? CS_MODE_ARM : CS_MODE_64,
				  &made.handle) != CS_ERR_OK) {
		error_set(err, ENOTSUP, "only x86-64 and arm64 code can be disassembled");
		return NULL;
	}
	if (arch == ARCH_X86_64)
		capstone(&made, option)(made.handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	capstone(&made, option)(made.handle, CS_OPT_DETAIL, CS_OPT_ON);
	made.instruction = capstone(&made, malloc)(made.handle);
	if (!made.instruction)
		memory_exhausted();
	return alloc_copy(&made, sizeof(made));
}

void disassembler_free(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	capstone(disassembler, free)(disassembler->instruction, 1);
	capstone(disassembler, close)(&disassembler->handle);
	free(disassembler);
}

static bool is_branch(const cs_detail *detail)
{
	for (size_t i = 0; i < detail->groups_count; i++) {
		if (detail->groups[i] == CS_GRP_JUMP || detail->groups[i] == CS_GRP_CALL ||
		    detail->groups[i] == CS_GRP_BRANCH_RELATIVE)
			return true;
	}
	return false;
}

static uint64_t branch_target(const struct disassembler *disassembler)
{
	const cs_insn *instruction = disassembler->instruction;
	const cs_arm64 *arm64 = &instruction->detail->arm64;
	const cs_x86 *x86 = &instruction->detail->x86;

	if (!is_branch(instruction->detail))
		return 0;
	if (disassembler->arch == ARCH_X86_64)
		return x86->op_count == 1 && x86->operands[0].type == X86_OP_IMM ?
			       x86->operands[0].imm :
			       0;
	return arm64->op_count && arm64->operands[arm64->op_count - 1].type == ARM64_OP_IMM ?
		       arm64->operands[arm64->op_count - 1].imm :
		       0;
}

void disassemble(struct disassembler *disassembler, const uint8_t *code, size_t size,
		 uint64_t address, struct disassembled *out)
{
	cs_insn *instruction = disassembler->instruction;
	struct bytes bytes = bytes_over(code, size);

	*out = (struct disassembled){ .size = 1 };
	if (capstone(disassembler, disasm_iter)(disassembler->handle, &code, &size, &address,
						instruction)) {
		out->size = instruction->size;
		out->target = branch_target(disassembler);
		snprintf(out->text, sizeof(out->text), *instruction->op_str ? "%-7s %s" : "%s%s",
			 instruction->mnemonic, instruction->op_str);
	} else if (disassembler->arch == ARCH_ARM64 && bytes_left(&bytes) >= 4) {
		out->size = 4;
		snprintf(out->text, sizeof(out->text), ".inst   0x%08x", bytes_u32(&bytes));
	} else {
		snprintf(out->text, sizeof(out->text), ".byte   0x%02x", bytes_u8(&bytes));
	}
}

#else

struct disassembler *disassembler_new(enum arch arch maybe_unused, struct error *err)
{
	error_set(err, ENOTSUP,
		  "this build has no Capstone; install libcapstone-dev and build again");
	return NULL;
}

void disassembler_free(struct disassembler *disassembler maybe_unused)
{
}

void disassemble(struct disassembler *disassembler maybe_unused, const uint8_t *code maybe_unused,
		 size_t size maybe_unused, uint64_t address maybe_unused, struct disassembled *out)
{
	*out = (struct disassembled){ .size = 1 };
}

#endif
