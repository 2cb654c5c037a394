// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/go/module.h"

#include "elf/locate/image.h"

/* A program may hold other Go programs as data, and so several tables. */
#define MAX_TABLES 16
#define MAX_POINTERS 16
#define MAX_SEGMENTS 64

#define HEADER_NAMES_AT 32

/* Words of the runtime's struct moduledata. */
enum {
	WORD_NAMES = 1,
	WORD_END = 21,
	WORD_TEXT = 22,
	WORD_DATA_1_18 = 38,
	WORD_DATA_1_20 = 40,
	WORD_COUNT = WORD_DATA_1_20 + GO_DATA_GUESSES,
};

struct loaded {
	uint64_t address;
	struct bytes bytes;
	GElf_Word flags;
};

struct program {
	struct loaded segments[MAX_SEGMENTS];
	size_t segment_count;
	struct bytes relocations;
	uint32_t relative_type;
};

static struct bytes bytes_at(const struct program *program, uint64_t address)
{
	for (size_t i = 0; i < program->segment_count; i++) {
		struct bytes bytes = program->segments[i].bytes;

		if (bytes_take(&bytes, address - program->segments[i].address) &&
		    bytes_left(&bytes))
			return bytes;
	}
	return (struct bytes){ 0 };
}

bool go_has_sections(Elf *elf)
{
	return section_named(elf, ".go.buildinfo", NULL) || section_named(elf, ".gopclntab", NULL);
}

static bool read_program(Elf *elf, struct program *program)
{
	size_t size;
	const char *file = elf_rawfile(elf, &size);
	GElf_Ehdr header;
	GElf_Phdr segment;
	GElf_Shdr section;

	if (!file || !gelf_getehdr(elf, &header) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    header.e_ident[EI_DATA] != ELFDATA2LSB)
		return false;
	/* Spare other programs the search. */
	if (header.e_shnum && !go_has_sections(elf))
		return false;
	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_offset < size)
			program->segments[program->segment_count++] = (struct loaded){
				segment.p_vaddr,
				bytes_over(file + segment.p_offset,
					   MIN(segment.p_filesz, size - segment.p_offset)),
				segment.p_flags
			};
	}
	if ((section_named(elf, ".rela.dyn", &section) || section_named(elf, ".rela", &section)) &&
	    section.sh_offset < size)
		program->relocations = bytes_over(file + section.sh_offset,
						  MIN(section.sh_size, size - section.sh_offset));
	program->relative_type =
		header.e_machine == EM_AARCH64 ? R_AARCH64_RELATIVE : R_X86_64_RELATIVE;
	return true;
}

/* In a position-independent file, some linkers leave a pointer zero until it is relocated. */
static bool next_relocation(const struct program *program, struct bytes *rest, uint64_t *address,
			    uint64_t *value)
{
	while (bytes_left(rest) >= sizeof(Elf64_Rela)) {
		uint64_t info;

		*address = bytes_u64(rest);
		info = bytes_u64(rest);
		*value = bytes_u64(rest);
		if (ELF64_R_TYPE(info) == program->relative_type)
			return true;
	}
	return false;
}

/* False unless the module data of the table at @table is at @address. */
static bool read_module(const struct program *program, uint64_t table, uint64_t address,
			struct go_module *out)
{
	struct bytes fields = bytes_at(program, address), rest = program->relocations;
	struct bytes header = bytes_at(program, table);
	uint64_t words[WORD_COUNT], at, value;
	size_t data;

	for (size_t i = 0; i < WORD_COUNT; i++)
		words[i] = bytes_u64(&fields);
	while (next_relocation(program, &rest, &at, &value)) {
		if (at - address < sizeof(words))
			words[(at - address) / 8] = value;
	}
	*out = (struct go_module){ header, .text = words[WORD_TEXT], .end = words[WORD_END] };
	data = bytes_u32(&header) == GO_1_18_MAGIC ? WORD_DATA_1_18 : WORD_DATA_1_20;
	for (size_t i = 0; i < GO_DATA_GUESSES; i++) {
		out->function_data[i] = bytes_at(program, words[data + i]);
		out->function_data_addresses[i] = words[data + i];
	}
	bytes_take(&header, HEADER_NAMES_AT - sizeof(uint32_t));
	return words[WORD_NAMES] == table + bytes_u64(&header) && !header.overrun;
}

/* Move @rest past the next @size bytes that equal @wanted, and give their address. */
static bool next_match(const struct loaded *segment, struct bytes *rest, const void *wanted,
		       size_t size, uint64_t *address)
{
	const uint8_t *found =
		bytes_left(rest) ? memmem(rest->at, bytes_left(rest), wanted, size) : NULL;

	if (!found)
		return false;
	*address = segment->address + (found - segment->bytes.at);
	rest->at = found + size;
	return true;
}

static bool find_module_of(const struct program *program, uint64_t table, struct go_module *out)
{
	const uint64_t pointer = htole64(table);
	struct bytes rest = program->relocations;
	uint64_t address, value;
	int tries = 0;

	while (tries < MAX_POINTERS && next_relocation(program, &rest, &address, &value)) {
		if (value != table)
			continue;
		if (read_module(program, table, address, out))
			return true;
		tries++;
	}
	for (size_t i = 0; i < program->segment_count; i++) {
		const struct loaded *segment = &program->segments[i];

		rest = segment->bytes;
		for (; segment->flags & PF_W && tries < MAX_POINTERS &&
		       next_match(segment, &rest, &pointer, sizeof(pointer), &address);
		     tries++) {
			if (read_module(program, table, address, out))
				return true;
		}
	}
	return false;
}

/* The magic number, two zeros, the unit of instruction lengths, and the size of a pointer. */
static bool starts_table(struct bytes bytes)
{
	uint32_t magic = bytes_u32(&bytes), sizes = bytes_u32(&bytes);

	return (magic == GO_1_18_MAGIC || magic == GO_1_20_MAGIC) &&
	       (sizes == 0x08010000 || sizes == 0x08040000);
}

static bool search_segments(const struct program *program, struct go_module *out)
{
	int tries = 0;

	for (size_t i = 0; i < program->segment_count; i++) {
		const struct loaded *segment = &program->segments[i];
		struct bytes rest = segment->bytes;

		bytes_take(&rest, -segment->address % 8);
		for (; bytes_left(&rest) && tries < MAX_TABLES; bytes_take(&rest, 8)) {
			if (!starts_table(rest))
				continue;
			if (find_module_of(program,
					   segment->address + (rest.at - segment->bytes.at), out))
				return true;
			tries++;
		}
	}
	return false;
}

bool go_module_find(Elf *elf, struct go_module *out)
{
	struct program program = { 0 };
	GElf_Shdr section;

	if (!read_program(elf, &program))
		return false;
	if (section_named(elf, ".gopclntab", &section))
		return starts_table(bytes_at(&program, section.sh_addr)) &&
		       find_module_of(&program, section.sh_addr, out);
	return search_segments(&program, out);
}
