// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A table is a header, an entry for each function, and the functions' rows. GNU ld merges its inputs'
 * tables into one, and marks it as sorted. Other linkers put them end to end.
 */
#include "elf/dwarf/sframe.h"

#include "elf/locate/image.h"
#include "util/alloc.h"
#include "util/bytes.h"
#include "util/sorted.h"
#include "util/vec.h"

#define SEGMENT_TYPE 0x6474e554 /* PT_GNU_SFRAME, which older headers lack */
#define MAGIC 0xdee2
#define NEWEST_VERSION 3
#define MAX_FUNCTIONS (1U << 22)
#define MAX_ROWS 65535 /* in a function */
#define PLT_ENTRY_SIZE 16

enum table_flag {
	IS_SORTED = 1 << 0,
	STARTS_ARE_SELF_RELATIVE = 1 << 2,
};

/* In a function's first byte of flags, whose low four bits give the size of its rows' starts. */
enum function_flag {
	ROWS_REPEAT = 1 << 4,
	IS_SIGNAL_TRAMPOLINE = 1 << 7,
};

/* A plain row has offsets from the CFA. A flexible one says for each what it counts from. */
enum row_form {
	ROW_PLAIN,
	ROW_FLEXIBLE,
};

/* The word before an offset in a flexible row. Its bits from the fourth up are the register. */
enum control_flag {
	FROM_REGISTER = 1 << 0,
	IS_IN_MEMORY = 1 << 1,
};

/* Registers by DWARF number. */
struct abi {
	uint8_t number;
	uint8_t sp;
	uint8_t fp;
	uint8_t return_register;
};

static const struct abi abis[] = {
	{ 2, 31, 29, 30 }, /* little-endian arm64 */
	{ 3, 7, 6, 16 }, /* x86-64 */
};

struct sframe_table {
	uint64_t address;
	uint8_t version;
	uint8_t flags;
	const struct abi *abi;
	int8_t return_offset; /* for every row, or 0 */
	uint32_t function_count;
	struct bytes functions;
	struct bytes rows;
};

struct sframe_function {
	uint64_t start;
	uint32_t size;
	uint32_t row_count;
	const uint8_t *rows;
	const uint8_t *rows_limit;
	const struct abi *abi;
	int8_t return_offset;
	uint8_t flags;
	uint8_t form; /* enum row_form */
	uint8_t period; /* in bytes, if the rows repeat */
};

struct sframe {
	vec_of(struct sframe_function) functions; /* by start */
	char *problem;
};

/* The words that follow a row's start and its byte of flags. */
struct words {
	struct bytes bytes;
	unsigned int size;
};

static uint32_t read_unsigned(struct bytes *bytes, unsigned int size)
{
	return size == 1 ? bytes_u8(bytes) : size == 2 ? bytes_u16(bytes) : bytes_u32(bytes);
}

static int32_t read_offset(struct words *words)
{
	unsigned int spare_bits = 32 - 8 * words->size;

	return (int32_t)(read_unsigned(&words->bytes, words->size) << spare_bits) >> spare_bits;
}

static struct bytes part_of(struct bytes whole, uint64_t offset, uint64_t size)
{
	bytes_take(&whole, offset);
	return bytes_split(&whole, size);
}

/* From just after the version. Leaves @input at the end of the table. */
static bool read_header(struct bytes *input, struct sframe_table *table)
{
	static const uint8_t entry_sizes[NEWEST_VERSION + 1] = { 0, 17, 20, 16 };
	uint32_t rows_size, functions_offset, rows_offset;
	uint8_t abi, extra_size;

	table->flags = bytes_u8(input);
	abi = bytes_u8(input);
	bytes_u8(input); /* a fixed place for the frame pointer, which neither ABI has */
	table->return_offset = (int8_t)bytes_u8(input);
	extra_size = bytes_u8(input);
	table->function_count = bytes_u32(input);
	bytes_u32(input); /* the number of rows */
	rows_size = bytes_u32(input);
	functions_offset = bytes_u32(input);
	rows_offset = bytes_u32(input);
	bytes_take(input, extra_size);
	table->functions = part_of(*input, functions_offset,
				   (uint64_t)table->function_count * entry_sizes[table->version]);
	table->rows = part_of(*input, rows_offset, rows_size);
	if (table->functions.overrun || table->rows.overrun)
		return false;
	input->at = MAX(table->functions.end, table->rows.end);
	for (size_t i = 0; i < ARRAY_SIZE(abis); i++) {
		if (abis[i].number == abi)
			table->abi = &abis[i];
	}
	return table->abi;
}

/* @address is that of the table's next entry. */
static bool read_function(struct sframe_table *table, uint64_t address, struct sframe_function *out)
{
	struct bytes *entry = &table->functions, rows = table->rows;
	/* Only a linker that merges tables makes a start count from the header. */
	bool is_self_relative =
		table->flags & STARTS_ARE_SELF_RELATIVE || !(table->flags & IS_SORTED);

	*out = (struct sframe_function){ .abi = table->abi, .return_offset = table->return_offset };
	out->start = table->version < 3 ? (uint64_t)(int32_t)bytes_u32(entry) : bytes_u64(entry);
	out->start += is_self_relative ? address : table->address;
	out->size = bytes_u32(entry);
	bytes_take(&rows, bytes_u32(entry));
	if (table->version < 3) {
		out->row_count = bytes_u32(entry);
		out->flags = bytes_u8(entry);
		out->period = table->version == 1 ? PLT_ENTRY_SIZE : bytes_u8(entry);
		bytes_take(entry, table->version == 1 ? 0 : 2);
	} else {
		out->row_count = bytes_u16(&rows);
		out->flags = bytes_u8(&rows);
		out->form = bytes_u8(&rows) & 0x1f;
		out->period = bytes_u8(&rows);
	}
	out->rows = rows.at;
	out->rows_limit = rows.end;
	return !rows.overrun;
}

/* Returns false after the last table. @address is that of the next byte of @input. */
static bool read_table(struct sframe *sframe, struct bytes *input, uint64_t address)
{
	const uint8_t *header = input->at;
	struct sframe_table table = { .address = address };
	bool is_whole = bytes_u16(input) == MAGIC;

	table.version = bytes_u8(input);
	if (is_whole && (!table.version || table.version > NEWEST_VERSION)) {
		sframe->problem = alloc_printf("has the unknown version %u", table.version);
		return false;
	}
	is_whole = is_whole && read_header(input, &table);
	if (is_whole && table.function_count > MAX_FUNCTIONS - sframe->functions.count) {
		sframe->problem = alloc_printf("has more than %u functions", MAX_FUNCTIONS);
		return false;
	}
	for (uint32_t i = 0; is_whole && i < table.function_count; i++) {
		struct sframe_function function;

		is_whole =
			read_function(&table, address + (table.functions.at - header), &function);
		if (is_whole && function.size)
			vec_push(&sframe->functions, function);
	}
	if (!is_whole)
		sframe->problem = alloc_printf("is damaged");
	return is_whole && !(table.flags & IS_SORTED);
}

struct sframe *sframe_new(const void *data, size_t size, uint64_t address)
{
	struct sframe *sframe = alloc_one(struct sframe);
	struct bytes input = bytes_over(data, size);

	while (bytes_left(&input)) {
		if (!*input.at) /* padding */
			bytes_u8(&input);
		else if (!read_table(sframe, &input, address + (size - bytes_left(&input))))
			break;
	}
	vec_sort(&sframe->functions, compare_starts);
	return sframe;
}

struct sframe *sframe_of_elf(Elf *elf)
{
	size_t size = 0;
	const char *image = elf_rawfile(elf, &size);
	struct bytes file = bytes_over(image, image ? size : 0), part;
	GElf_Phdr segment = { 0 };
	GElf_Shdr section;

	if (section_named(elf, ".sframe", &section))
		segment = (GElf_Phdr){ .p_offset = section.sh_offset,
				       .p_vaddr = section.sh_addr,
				       .p_filesz = section.sh_size };
	else if (!segment_of_type(elf, SEGMENT_TYPE, 0, &segment))
		segment.p_filesz = 0;
	part = part_of(file, segment.p_offset, segment.p_filesz);
	return sframe_new(part.at, bytes_left(&part), segment.p_vaddr);
}

void sframe_free(struct sframe *sframe)
{
	if (!sframe)
		return;
	vec_fini(&sframe->functions);
	free(sframe->problem);
	free(sframe);
}

const char *sframe_problem(const struct sframe *sframe)
{
	return sframe->problem;
}

static const struct sframe_function *function_at(const struct sframe *sframe, uint64_t address)
{
	const struct sframe_function *function = last_starting_by(&sframe->functions, address);

	return function && address - function->start < function->size ? function : NULL;
}

bool sframe_find_function(const struct sframe *sframe, uint64_t address, uint64_t *start,
			  uint64_t *end)
{
	const struct sframe_function *function = function_at(sframe, address);

	if (function) {
		*start = function->start;
		*end = function->start + function->size;
	}
	return function;
}

/* Leaves @rule as it is if the row has no more words, or a zero in place of this rule. */
static bool read_rule(struct words *words, enum row_form form, struct cfi_rule *rule)
{
	uint32_t control = IS_IN_MEMORY;

	if (!bytes_left(&words->bytes) ||
	    (form == ROW_FLEXIBLE && !(control = read_unsigned(&words->bytes, words->size))))
		return true;
	if (control & FROM_REGISTER)
		rule->kind = control & IS_IN_MEMORY ? CFI_SAVED_AT_REGISTER : CFI_REGISTER_PLUS;
	else
		rule->kind = control & IS_IN_MEMORY ? CFI_SAVED_AT_CFA : CFI_CFA_PLUS;
	rule->reg = control >> 3;
	rule->offset = read_offset(words);
	return control >> 3 < CFI_MAX_REGISTERS && !words->bytes.overrun;
}

static bool decode_row(const struct sframe_function *function, bool is_from_sp, struct words *words,
		       struct cfi_row *row)
{
	const struct abi *abi = function->abi;
	struct cfi_rule *link = &row->registers[abi->return_register];
	bool is_flexible = function->form == ROW_FLEXIBLE;

	*row = (struct cfi_row){ .return_register = abi->return_register, .table = CFI_SFRAME };
	for (int reg = 0; reg < CFI_MAX_REGISTERS; reg++) {
		if (reg != abi->sp && reg != abi->fp && reg != abi->return_register)
			row->registers[reg].kind = CFI_LOST;
	}
	/* An outermost frame has no words. */
	if (!bytes_left(&words->bytes)) {
		row->cfa.kind = link->kind = CFI_UNDEFINED;
		return true;
	}
	if (!is_flexible)
		row->cfa = (struct cfi_rule){ CFI_REGISTER_PLUS, is_from_sp ? abi->sp : abi->fp,
					      .offset = read_offset(words) };
	else if (!read_rule(words, ROW_FLEXIBLE, &row->cfa) ||
		 (row->cfa.kind != CFI_REGISTER_PLUS && row->cfa.kind != CFI_SAVED_AT_REGISTER))
		return false;
	if (function->return_offset)
		*link = (struct cfi_rule){ CFI_SAVED_AT_CFA, .offset = function->return_offset };
	if ((is_flexible || !function->return_offset) && !read_rule(words, function->form, link))
		return false;
	return read_rule(words, function->form, &row->registers[abi->fp]);
}

enum cfi_lookup sframe_find_row(const struct sframe *sframe, uint64_t address, struct cfi_row *row)
{
	const struct sframe_function *function = function_at(sframe, address);
	uint64_t offset, found_start = 0, found_end;
	struct words found = { 0 };
	uint8_t found_flags = 0;
	struct bytes rows;

	if (!function || function->flags & IS_SIGNAL_TRAMPOLINE || function->form > ROW_FLEXIBLE)
		return CFI_ABSENT;
	if ((function->flags & 0xf) > 2 || function->row_count > MAX_ROWS ||
	    (function->flags & ROWS_REPEAT && !function->period))
		return CFI_DAMAGED;
	offset = address - function->start;
	if (function->flags & ROWS_REPEAT)
		offset %= function->period;
	found_end = function->size - (address - function->start - offset);
	if (function->flags & ROWS_REPEAT)
		found_end = MIN(found_end, function->period);
	rows = bytes_over(function->rows, function->rows_limit - function->rows);
	for (uint32_t i = 0; i < function->row_count; i++) {
		uint32_t start = read_unsigned(&rows, 1U << (function->flags & 0xf));
		uint8_t flags = bytes_u8(&rows);
		unsigned int count = flags >> 1 & 0xf, size = 1U << (flags >> 5 & 3);
		struct words words = { bytes_split(&rows, (uint64_t)count * size), size };

		if (rows.overrun || size > 4)
			return CFI_DAMAGED;
		if (start > offset) {
			found_end = MIN(found_end, start);
			break;
		}
		found = words;
		found_start = start;
		found_flags = flags;
	}
	if (!found.size)
		return CFI_ABSENT;
	if (!decode_row(function, found_flags & 1, &found, row))
		return CFI_DAMAGED;
	row->start = address - (offset - found_start);
	row->end = address + (found_end - offset);
	return CFI_FOUND;
}
