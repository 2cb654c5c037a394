// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/jit_idioms.h"

#include "unwind/x86_64_encoding.h"
#include "util/bytes.h"

#define TABLE_SETUP_BYTES 16
#define V8_CODE_ALIGNMENT 32

/* The @size bytes at @address or as many as there are, to read zeros beyond. */
static struct bytes bytes_at(const struct code_site *site, uint64_t address, uint64_t size)
{
	const uint8_t *start = segment_at(&site->text, address, 1);

	return bytes_over(start,
			  start ? MIN(size, site->text.address + site->text.size - address) : 0);
}

static uint32_t arm64_at(const struct code_site *site, uint64_t address)
{
	struct bytes bytes = bytes_at(site, address, 4);

	return bytes_u32(&bytes);
}

static bool x86_at(const struct code_site *site, uint64_t address, struct x86_encoding *code)
{
	struct bytes bytes = bytes_at(site, address, X86_MAX_LENGTH);

	return bytes.at && x86_encoding_parse(bytes.at, bytes_left(&bytes), code) &&
	       code->map == X86_MAP_PRIMARY;
}

static bool has_code(const struct code_site *site, uint64_t address, const char *code, size_t size)
{
	const uint8_t *bytes = segment_at(&site->text, address, size);

	return bytes && !memcmp(bytes, code, size);
}

/* During a call, a frame of HotSpot's interpreter keeps its stack pointer 16 bytes below its record. */
static bool x86_uses_calling_sp(const struct code_site *site, uint64_t address)
{
	struct x86_encoding code;

	return x86_at(site, address, &code) &&
	       (code.opcode == 0x89 || code.opcode == 0x8b || code.opcode == 0xc7) &&
	       code.is_wide && code.is_memory && code.rm == X86_RBP && code.displacement == -16;
}

static bool arm64_uses_calling_sp(const struct code_site *site, uint64_t address)
{
	return (arm64_at(site, address) & 0xffbfffe0) == 0xf81f03a0; /* ldur or stur, [x29, #-16] */
}

static enum jit_exit x86_exit_at(const struct code_site *site, uint64_t address)
{
	struct x86_encoding code;

	if (has_code(site, address, "\x41\xff\x24\xda", 4)) /* jmp *(%r10,%rbx,8) */
		return JIT_EXIT_DISPATCH;
	if (!x86_at(site, address, &code))
		return JIT_EXIT_NONE;
	if (code.opcode == 0xc2)
		return JIT_EXIT_RETURN;
	/* An operand with an index is a switch's table. */
	if (code.opcode != 0xff || code.extension != 4 || code.rm == X86_NO_BASE)
		return JIT_EXIT_NONE;
	return x86_uses_calling_sp(site, address - 4) ? JIT_EXIT_DISPATCH : JIT_EXIT_JUMP;
}

static enum jit_exit arm64_exit_at(const struct code_site *site, uint64_t address)
{
	if ((arm64_at(site, address) & 0xfffffc1f) != 0xd61f0000) /* br */
		return JIT_EXIT_NONE;
	/* ldr xN, [x21, wM, uxtw #3], where x21 is the table of bytecodes */
	if ((arm64_at(site, address - 4) & 0xffe0ffe0) == 0xf8605aa0 ||
	    (arm64_uses_calling_sp(site, address - 8) &&
	     (arm64_at(site, address - 4) & 0xffc003e0) == 0xf9400180)) /* from the method, x12 */
		return JIT_EXIT_DISPATCH;
	/* A switch finds its table with adr. One that sets the link register is a call. */
	for (uint64_t back = 4; back <= TABLE_SETUP_BYTES; back += 4) {
		uint32_t word = arm64_at(site, address - back);

		if ((word & 0x9f000000) == 0x10000000 && (word & 31) != 30)
			return JIT_EXIT_NONE;
	}
	return JIT_EXIT_JUMP;
}

enum jit_exit jit_exit_at(const struct code_site *site, uint64_t address)
{
	return site->arch->has_link_register ? arm64_exit_at(site, address) :
					       x86_exit_at(site, address);
}

bool is_hotspot_return_entry(const struct code_site *site)
{
	return site->arch->has_link_register ? arm64_uses_calling_sp(site, site->address) :
					       x86_uses_calling_sp(site, site->address);
}

/* It begins by taking its own address. */
bool is_hotspot_deopt_handler(const struct code_site *site)
{
	if (site->arch->has_link_register)
		return arm64_at(site, site->address) == 0x1000001e; /* adr x30, . */
	return has_code(site, site->address, "\xe8\0\0\0\0\x48\x83\x2c\x24\x05", 10);
}

/* call 1f; jmp 2f; 1: */
bool is_hotspot_local_return(const struct code_site *site)
{
	return !site->arch->has_link_register &&
	       has_code(site, site->address - 5, "\xe8\x05\0\0\0\xe9", 6);
}

bool takes_top_of_stack(const struct code_site *site, uint64_t address)
{
	struct x86_encoding code;

	if (site->arch->has_link_register || !x86_at(site, address, &code))
		return false;
	return (code.opcode & 0xf8) == 0x58 ||
	       (code.opcode == 0x8b && code.is_memory && code.rm == X86_RSP && !code.displacement);
}

bool is_leave(const struct code_site *site, uint64_t address)
{
	return !site->arch->has_link_register && has_code(site, address, "\xc9", 1);
}

int register_passed_at(const struct code_site *site, uint64_t address)
{
	static const uint8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	struct x86_encoding code;

	if (site->arch->has_link_register || !x86_at(site, address, &code))
		return -1;
	if ((code.opcode & 0xf8) == 0x50)
		return numbers[code.opcode_register];
	if (code.opcode == 0x89 && code.is_memory && code.rm == X86_RSP && !code.displacement)
		return numbers[code.reg];
	return code.opcode == 0xff && code.extension == 4 && !code.is_memory ? numbers[code.rm] :
									       -1;
}

/* mov $frame_size,%ebx, or xor %ebx,%ebx; movabs $bytecode,%r12; call */
uint64_t v8_baseline_start(const struct code_site *site)
{
	uint64_t start = site->address - site->address % V8_CODE_ALIGNMENT;
	uint64_t load = start + (has_code(site, start, "\xbb", 1)     ? 5 :
				 has_code(site, start, "\x33\xdb", 2) ? 2 :
									0);
	struct instruction call;

	if (site->arch->has_link_register || load == start ||
	    !has_code(site, load, "\x49\xbc", 2) ||
	    !site->arch->decode(&site->text, load + 10, &call) || call.flow != FLOW_CALL)
		return 0;
	return site->address < load + 10 + call.length + site->is_return ? start : 0;
}

/* push %r15; mov ROOT(%r13),%rax; ret */
bool may_end_v8_frame_maker(const struct code_site *site, uint64_t address)
{
	return !site->arch->has_link_register &&
	       (has_code(site, address - 9, "\x41\x57\x49\x8b\x85", 5) ||
		has_code(site, address - 6, "\x41\x57\x49\x8b\x45", 5));
}
