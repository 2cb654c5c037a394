// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Names PLT stubs. Linkers lay them out in many ways, but each stub jumps through a GOT slot, and
 * the slot's relocation names the function.
 */
#include "util/sorted.h"
#include "elf/symbols/symtab.h"
#include "util/alloc.h"
#include "util/bytes.h"

#define X86_STUB_SIZE 16
#define X86_SHORT_STUB_SIZE 8
#define X86_ENDBR64 "\xf3\x0f\x1e\xfa"
#define X86_MOV_R11D "\x41\xbb"
#define X86_BND "\xf2"
#define X86_JUMP_THROUGH_RIP "\xff\x25"
#define X86_PUSH "\x68"

#define ARM64_BTI_C 0xd503245f
#define ARM64_BR_X17 0xd61f0220
#define ARM64_ADRP_MASK 0x9f00001f
#define ARM64_ADRP_X16 0x90000010
#define ARM64_LDR_MASK 0xffc003ff
#define ARM64_LDR_X17_X16 0xf9400211

struct slot {
	uint64_t address;
	const char *name;
};

struct plt {
	const struct image *image;
	struct symtab *symtab;
	vec_of(struct slot) slots; /* by address */
	text_vec lazy_names; /* by index in .rela.plt */
};

static const char *resolver_name(const struct symtab *symtab, uint64_t address)
{
	const struct symtab_entry *entry = last_starting_by(&symtab->entries, address);

	return entry && entry->start == address ? entry->name : NULL;
}

static const char *target_name(const struct plt *plt, const GElf_Shdr *relocations,
			       const GElf_Rela *relocation)
{
	Elf *elf = plt->image->elf;
	Elf_Scn *symbols = elf_getscn(elf, relocations->sh_link);
	GElf_Shdr header;
	GElf_Sym symbol;

	switch (GELF_R_TYPE(relocation->r_info)) {
	case R_X86_64_IRELATIVE:
	case R_AARCH64_IRELATIVE:
		return resolver_name(plt->symtab, relocation->r_addend);
	case R_X86_64_JUMP_SLOT:
	case R_X86_64_GLOB_DAT:
	case R_AARCH64_JUMP_SLOT:
	case R_AARCH64_GLOB_DAT:
		if (!gelf_getshdr(symbols, &header) ||
		    !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info),
				 &symbol))
			return NULL;
		return elf_strptr(elf, header.sh_link, symbol.st_name);
	default:
		return NULL;
	}
}

static void read_slots(struct plt *plt, const char *section_name, bool lazy)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(image_section(plt->image, section_name, &header), NULL);
	GElf_Rela relocation;

	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
		struct slot slot = { relocation.r_offset, target_name(plt, &header, &relocation) };

		if (slot.name)
			vec_push(&plt->slots, slot);
		if (lazy)
			vec_push(&plt->lazy_names, slot.name);
	}
}

static const char *slot_name(const struct plt *plt, uint64_t address)
{
	const struct slot *slot = last_starting_by(&plt->slots, address);

	return slot && slot->address == address ? slot->name : NULL;
}

static void add_stub(struct plt *plt, uint64_t start, uint64_t end, const char *name)
{
	struct symtab_entry entry = { .start = start, .end = end, .sized = true, .is_plt = true };
	char *copy;

	if (!name || !*name)
		return;
	copy = alloc_printf("%.*s@plt", (int)strcspn(name, "@"), name);
	entry.name = copy;
	vec_push(&plt->symtab->owned, copy);
	vec_push(&plt->symtab->stubs, entry);
}

static bool skip_code(struct bytes *code, const char *expected)
{
	size_t length = strlen(expected);

	return bytes_left(code) >= length && !memcmp(code->at, expected, length) &&
	       bytes_take(code, length);
}

static const char *x86_stub_name(const struct plt *plt, struct bytes stub, uint64_t address)
{
	const uint8_t *start = stub.at;

	skip_code(&stub, X86_ENDBR64);
	/* With .plt.sec, the half that stays in .plt only pushes the relocation's index. */
	if (skip_code(&stub, X86_PUSH)) {
		uint32_t index = bytes_u32(&stub);

		return index < plt->lazy_names.count ? plt->lazy_names.items[index] : NULL;
	}
	if (skip_code(&stub, X86_MOV_R11D))
		bytes_u32(&stub);
	skip_code(&stub, X86_BND);
	if (!skip_code(&stub, X86_JUMP_THROUGH_RIP))
		return NULL;
	address += (int32_t)bytes_u32(&stub);
	return slot_name(plt, address + (stub.at - start));
}

static void add_x86_stubs(struct plt *plt, struct bytes code, uint64_t address)
{
	/* A bare jump and a two-byte no-op, where nothing is bound lazily. */
	bool is_short = bytes_left(&code) >= X86_SHORT_STUB_SIZE &&
			!memcmp(code.at, X86_JUMP_THROUGH_RIP, 2) &&
			!memcmp(code.at + 6, "\x66\x90", 2);
	size_t size = is_short ? X86_SHORT_STUB_SIZE : X86_STUB_SIZE;

	for (; bytes_left(&code) >= size; address += size)
		add_stub(plt, address, address + size,
			 x86_stub_name(plt, bytes_split(&code, size), address));
}

static uint64_t arm64_adrp_page(uint32_t instruction, uint64_t address)
{
	uint32_t pages = (instruction >> 5 & 0x7ffff) << 2 | (instruction >> 29 & 3);

	return (address & ~0xfffULL) + (uint64_t)((int64_t)(int32_t)(pages << 11) * 2);
}

static void add_arm64_stubs(struct plt *plt, struct bytes code, uint64_t address)
{
	uint64_t start = 0, page = 0;
	const char *name = NULL;
	uint32_t previous = 0;

	for (; bytes_left(&code) >= 4; address += 4) {
		uint32_t instruction = bytes_u32(&code);

		if ((instruction & ARM64_ADRP_MASK) == ARM64_ADRP_X16) {
			start = previous == ARM64_BTI_C ? address - 4 : address;
			page = arm64_adrp_page(instruction, address);
		} else if ((instruction & ARM64_LDR_MASK) == ARM64_LDR_X17_X16) {
			name = slot_name(plt, page + (uint64_t)(instruction >> 10 & 0xfff) * 8);
		} else if (instruction == ARM64_BR_X17) {
			add_stub(plt, start, address + 4, name);
			name = NULL;
		}
		previous = instruction;
	}
}

void symtab_add_plt(struct symtab *symtab, const struct image *image)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	struct plt plt = { .image = image, .symtab = symtab };
	unsigned int machine = image_machine(image);

	if (machine != EM_X86_64 && machine != EM_AARCH64)
		return;
	read_slots(&plt, ".rela.plt", true);
	read_slots(&plt, ".rela.dyn", false);
	vec_sort(&plt.slots, compare_starts);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		GElf_Shdr header;
		Elf_Data *data = elf_rawdata(image_section(image, sections[i], &header), NULL);

		if (!data || !data->d_buf)
			continue;
		if (machine == EM_X86_64)
			add_x86_stubs(&plt, bytes_over(data->d_buf, data->d_size), header.sh_addr);
		else
			add_arm64_stubs(&plt, bytes_over(data->d_buf, data->d_size),
					header.sh_addr);
	}
	vec_sort(&symtab->stubs, compare_starts);
	vec_fini(&plt.slots);
	vec_fini(&plt.lazy_names);
}
