// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/x86_64_encoding.h"

/*
 * What follows each opcode, sixteen opcodes a line:
 *   .  nothing          m  ModRM                 x  invalid, or an escape
 *   b  8 bits           B  ModRM, 8 bits         p  it is a prefix
 *   z  16 or 32 bits    Z  ModRM, 16 or 32 bits  r  it is a REX prefix
 *   w  16 bits          d  32 bits               q  64 bits
 *   v  as z, or 64 bits with REX.W               t  ModRM, and an immediate if it is TEST
 */
/* clang-format off */
static const char primary_operands[] =
	"mmmmbzxxmmmmbzxx"
	"mmmmbzxxmmmmbzxx"
	"mmmmbzpxmmmmbzpx"
	"mmmmbzpxmmmmbzpx"
	"rrrrrrrrrrrrrrrr"
	"................"
	"xxxmppppzZbB...."
	"bbbbbbbbbbbbbbbb"
	"BZxBmmmmmmmmmmmm"
	"..........x....."
	"qqqq....bz......"
	"bbbbbbbbvvvvvvvv"
	"BBw.xxBZx.w..bx."
	"mmmmxxx.mmmmmmmm"
	"bbbbbbbbddxb...."
	"p.pp..tt......mm";
static const char escaped_operands[] =
	"mmmmx.....x.xm.B"
	"mmmmmmmmmmmmmmmm"
	"mmmmxxxxmmmmmmmm"
	"......x.xxxxxxxx"
	"mmmmmmmmmmmmmmmm"
	"mmmmmmmmmmmmmmmm"
	"mmmmmmmmmmmmmmmm"
	"BBBBmmm.mmxxmmmm"
	"dddddddddddddddd"
	"mmmmmmmmmmmmmmmm"
	"...mBmxx...mBmmm"
	"mmmmmmmmmmBmmmmm"
	"mmBmBBBm........"
	"mmmmmmmmmmmmmmmm"
	"mmmmmmmmmmmmmmmm"
	"mmmmmmmmmmmmmmmm";
/* clang-format on */

enum {
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8
};

struct x86_parser {
	const uint8_t *bytes;
	size_t size;
	size_t position; /* Passes the size when the instruction is cut. */
	uint8_t rex;
	bool has_size_prefix;
};

static uint8_t take_byte(struct x86_parser *parser)
{
	size_t position = parser->position++;

	return position < parser->size ? parser->bytes[position] : 0;
}

static int64_t take_signed(struct x86_parser *parser, unsigned int size)
{
	uint64_t value = 0;

	if (!size)
		return 0;
	for (unsigned int i = 0; i < size; i++)
		value |= (uint64_t)take_byte(parser) << (8 * i);
	return (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size);
}

static uint8_t skip_prefixes(struct x86_parser *parser)
{
	for (;;) {
		uint8_t byte = take_byte(parser);

		if (primary_operands[byte] != 'r' && primary_operands[byte] != 'p')
			return byte;
		parser->rex = primary_operands[byte] == 'r' ? byte : 0;
		parser->has_size_prefix |= byte == 0x66;
	}
}

/* Maps are numbered as VEX does: 1 is 0F, 2 is 0F 38 and 3 is 0F 3A. */
static int take_mapped_opcode(struct x86_parser *parser, unsigned int map, struct x86_encoding *out)
{
	out->map = X86_MAP_OTHER;
	out->opcode = take_byte(parser);
	if (map == 1)
		return escaped_operands[out->opcode];
	return map == 3 ? 'B' : 'm';
}

/* Returns the opcode's letter. */
static int take_opcode(struct x86_parser *parser, struct x86_encoding *out)
{
	uint8_t first = skip_prefixes(parser);
	uint8_t second;

	if (first != 0x0f && first != 0xc4 && first != 0xc5 && first != 0x62) {
		out->opcode = first;
		return primary_operands[first];
	}
	second = take_byte(parser);
	if (first == 0xc5)
		return take_mapped_opcode(parser, 1, out);
	if (first != 0x0f) {
		parser->position += first == 0xc4 ? 1 : 2;
		return take_mapped_opcode(parser, second & 7, out);
	}
	if (second == 0x38 || second == 0x3a)
		return take_mapped_opcode(parser, second == 0x38 ? 2 : 3, out);
	out->map = X86_MAP_0F;
	out->opcode = second;
	return escaped_operands[second];
}

static uint8_t extend(const struct x86_parser *parser, unsigned int field, uint8_t rex_bit)
{
	return (field & 7) | (parser->rex & rex_bit ? 8 : 0);
}

static void take_modrm(struct x86_parser *parser, struct x86_encoding *out)
{
	static const uint8_t displacement_sizes[] = { 0, 1, 4, 0 };
	uint8_t modrm = take_byte(parser);
	unsigned int mode = modrm >> 6;
	unsigned int size = displacement_sizes[mode];
	uint8_t base = modrm;

	out->extension = (modrm >> 3) & 7;
	out->reg = extend(parser, modrm >> 3, REX_R);
	out->rm = extend(parser, modrm, REX_B);
	out->is_memory = mode != 3;
	out->is_rip_relative = mode == 0 && (modrm & 7) == X86_RBP;
	if (out->is_memory && (modrm & 7) == X86_RSP) {
		base = take_byte(parser);
		if (extend(parser, base >> 3, REX_X) == X86_RSP)
			out->rm = extend(parser, base, REX_B);
		else
			out->rm = X86_NO_BASE;
	}
	if (mode == 0 && (base & 7) == X86_RBP) {
		out->rm = X86_NO_BASE;
		size = 4;
	}
	out->displacement = take_signed(parser, size);
}

static unsigned int immediate_size(const struct x86_parser *parser, int letter,
				   const struct x86_encoding *encoding)
{
	unsigned int word = parser->has_size_prefix && !encoding->is_wide ? 2 : 4;

	switch (letter) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'd':
		return 4;
	case 'q':
		return 8;
	case 'z':
	case 'Z':
		return word;
	case 'v':
		return encoding->is_wide ? 8 : word;
	case 't':
		if (encoding->extension > 1)
			return 0;
		return encoding->opcode & 1 ? word : 1;
	default:
		return 0;
	}
}

bool x86_encoding_parse(const uint8_t *bytes, size_t size, struct x86_encoding *out)
{
	struct x86_parser parser = {
		.bytes = bytes,
		.size = size < X86_MAX_LENGTH ? size : X86_MAX_LENGTH,
	};
	int letter;

	*out = (struct x86_encoding){ .map = X86_MAP_PRIMARY };
	letter = take_opcode(&parser, out);
	out->is_wide = parser.rex & REX_W;
	out->opcode_register = extend(&parser, out->opcode, REX_B);
	if (letter == 'm' || letter == 'B' || letter == 'Z' || letter == 't')
		take_modrm(&parser, out);
	out->immediate = take_signed(&parser, immediate_size(&parser, letter, out));
	out->length = parser.position;
	return letter != 'x' && parser.position <= parser.size;
}
