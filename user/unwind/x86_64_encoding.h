/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Splits an x86-64 instruction into its fields. */
#ifndef UNWIND_X86_64_ENCODING_H
#define UNWIND_X86_64_ENCODING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define X86_MAX_LENGTH 15

/* Registers as instructions number them, which is not DWARF's order. */
enum {
	X86_RSP = 4,
	X86_RBP = 5,
	X86_NO_BASE = 16
};

enum x86_map {
	X86_MAP_PRIMARY,
	X86_MAP_0F,
	X86_MAP_OTHER, /* Three-byte opcodes, VEX and EVEX. */
};

struct x86_encoding {
	unsigned int length;
	enum x86_map map;
	uint8_t opcode;
	bool is_wide; /* REX.W */
	uint8_t opcode_register; /* The opcode's low bits with REX.B, as in push and pop. */
	uint8_t extension; /* ModRM.reg as part of the opcode. */
	uint8_t reg; /* ModRM.reg as a register. */
	bool is_memory;
	bool is_rip_relative;
	uint8_t rm; /* A register, or the base of a memory operand that has no index. */
	int64_t displacement;
	int64_t immediate;
};

/* Returns false if the @size bytes do not start with a whole, valid instruction. */
bool x86_encoding_parse(const uint8_t *bytes, size_t size, struct x86_encoding *out);

#endif
