// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/outline.h"

#include <xxhash.h>

#include "util/file.h"

#define TELLING_LENGTH 4 /* more instructions than this are no more of a coincidence */

static uint64_t text_hash(const char *text)
{
	return XXH3_64bits(text, strlen(text));
}

static void add_line(struct outline *outline, struct outline_line part)
{
	uint32_t id = map_number(&outline->line_ids, hash_mix(part.scope, part.line));
	struct outline_line *line = vec_slot(&outline->lines, id - 1);

	part.is_outlined |= line->is_outlined;
	part.instructions += line->instructions;
	part.kinds |= line->kinds;
	part.mnemonics += line->mnemonics;
	part.texts += line->texts;
	*line = part;
}

void outline_adopt(struct outline *outline, const struct outline_line *line)
{
	struct outline_line part = *line;

	part.scope = part.source_scope;
	add_line(outline, part);
}

/* @code counts for the line at @frame, and for those of the inlined calls that lead there. */
static void add_at(struct outline *outline, uint32_t frame, const struct outline_line *code)
{
	const struct catalog *catalog = outline->functions->catalog;
	const struct location *locations;
	size_t count =
		symbolizer_locations(outline->functions->symbolizer, frame, true, &locations);

	for (size_t i = 0; i < count; i++) {
		uint32_t name = catalog->code.symbols.items[locations[i].symbol].name;
		uint64_t file = text_hash(file_base_name(catalog_text(catalog, locations[i].file)));
		struct outline_line part = *code;

		part.is_outlined = i + 1 == count;
		part.source_scope = file + 3 * text_hash(catalog_text(catalog, name));
		part.scope = part.is_outlined ? file : part.source_scope;
		part.line = locations[i].line;
		part.file = locations[i].file;
		if (part.line)
			add_line(outline, part);
	}
}

/* Operands that hold an address differ from build to build, and are left out. */
static struct outline_line describe_instruction(const struct disassembled *decoded)
{
	uint64_t mnemonic = XXH3_64bits(decoded->text, strcspn(decoded->text, " "));
	bool has_address = decoded->target || strstr(decoded->text, "%rip") ||
			   !strncmp(decoded->text, "adr", 3);

	return (struct outline_line){ .instructions = 1,
				      .kinds = 1ULL << mnemonic % 64,
				      .mnemonics = mnemonic,
				      .texts = has_address ? mnemonic : text_hash(decoded->text) };
}

static void add_symbol(struct outline *outline, struct frame start)
{
	struct code *code = &outline->functions->catalog->code;
	struct machine_code text;
	struct disassembled decoded;
	struct error why;

	add_at(outline, code_frame(code, &start), &(struct outline_line){ 0 });
	if (!symbolizer_code(outline->functions->symbolizer, code_frame(code, &start), &text,
			     &why) ||
	    !text.is_function)
		return;
	if (!outline->disassembler)
		outline->disassembler = disassembler_new(text.arch, &why);
	for (size_t at = text.frame_at; outline->disassembler && at < text.size;
	     at += decoded.size) {
		struct outline_line instruction;

		disassemble(outline->disassembler, text.bytes + at, text.size - at, start.offset,
			    &decoded);
		instruction = describe_instruction(&decoded);
		/* Padding depends on where the code happens to lie. */
		if (strncmp(decoded.text, "nop", 3) != 0)
			add_at(outline, code_frame(code, &start), &instruction);
		start.offset += decoded.size;
	}
}

void outline_add(struct outline *outline, uint32_t frame)
{
	const struct code *code = &outline->functions->catalog->code;
	uint32_t symbol = symbolizer_symbol(outline->functions->symbolizer, frame);
	struct frame start = { .offset = code->symbols.items[symbol].start,
			       .binary = code->frames.items[frame].binary,
			       .symbol = symbol,
			       .kind = FRAME_PC };

	add_at(outline, frame, &(struct outline_line){ 0 });
	if (!outline->lines.count || start.offset == SYMBOL_START_UNKNOWN ||
	    map_get(&outline->symbols, symbol))
		return;
	map_set(&outline->symbols, symbol, true);
	add_symbol(outline, start);
}

static int compare_outline_lines(const void *left, const void *right)
{
	const struct outline_line *a = left, *b = right;

	return ORDER(a->scope, b->scope) ?: ORDER(a->line, b->line);
}

void outline_sort(struct outline *outline)
{
	vec_sort(&outline->lines, compare_outline_lines);
}

void outline_clear(struct outline *outline)
{
	outline->lines.count = 0;
	map_fini(&outline->line_ids);
	map_fini(&outline->symbols);
}

void outline_fini(struct outline *outline)
{
	outline_clear(outline);
	vec_fini(&outline->lines);
	disassembler_free(outline->disassembler);
}

double outline_likeness(const struct outline_line *a, const struct outline_line *b)
{
	double shared;

	if (!a->instructions || !b->instructions)
		return 1;
	if (a->mnemonics == b->mnemonics)
		return 3 + MIN(a->instructions, TELLING_LENGTH) / 2.0 + (a->texts == b->texts);
	shared = (double)__builtin_popcountll(a->kinds & b->kinds) /
		 __builtin_popcountll(a->kinds | b->kinds);
	return 1 + 2 * shared * shared;
}
