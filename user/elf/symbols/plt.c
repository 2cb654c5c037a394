// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/plt.h"

#include "elf/symbols/dynamic.h"
#include "util/bytes.h"
#include "util/sorted.h"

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

/* The relocation of a GOT slot. */
struct got_slot {
	uint64_t address;
	const char *name;
	uint64_t resolver;
};

struct plt {
	plt_stub_vec *stubs;
	vec_of(struct got_slot) slots; /* by address */
	vec_of(struct got_slot) lazy_slots; /* in the order of .rela.plt */
};

static void read_slots(struct plt *plt, const struct image *image, const char *section, bool lazy)
{
	GElf_Shdr header, table;
	Elf_Data *data = elf_getdata(section_named(image->elf, section, &header), NULL);
	Elf_Scn *linked = data ? elf_getscn(image->elf, header.sh_link) : NULL;
	Elf_Data *symbols = gelf_getshdr(linked, &table) ? elf_getdata(linked, NULL) : NULL;
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
		struct got_slot slot = { .address = relocation.r_offset };
		uint32_t type = GELF_R_TYPE(relocation.r_info);

		if (type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE)
			slot.resolver = relocation.r_addend;
		else if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
			  type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT) &&
			 symbols &&
			 gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
			slot.name = elf_strptr(image->elf, table.sh_link, symbol.st_name);
		if (slot.name || slot.resolver)
			vec_push(&plt->slots, slot);
		if (lazy)
			vec_push(&plt->lazy_slots, slot);
	}
}

static const struct got_slot *slot_at(const struct plt *plt, uint64_t address)
{
	const struct got_slot *slot = last_starting_by(&plt->slots, address);

	return slot && slot->address == address ? slot : NULL;
}

static void add_stub(struct plt *plt, uint64_t start, uint64_t end, const struct got_slot *slot)
{
	if (slot && (slot->name || slot->resolver))
		vec_push(plt->stubs, (struct plt_stub){ start, end, slot->name, slot->resolver });
}

static bool skip_code(struct bytes *code, const char *expected)
{
	size_t length = strlen(expected);

	return bytes_left(code) >= length && !memcmp(code->at, expected, length) &&
	       bytes_take(code, length);
}

static const struct got_slot *x86_stub_slot(const struct plt *plt, struct bytes stub,
					    uint64_t address)
{
	const uint8_t *start = stub.at;

	skip_code(&stub, X86_ENDBR64);
	/* With .plt.sec, the half that stays in .plt only pushes the relocation's index. */
	if (skip_code(&stub, X86_PUSH)) {
		uint32_t index = bytes_u32(&stub);

		return index < plt->lazy_slots.count ? &plt->lazy_slots.items[index] : NULL;
	}
	if (skip_code(&stub, X86_MOV_R11D))
		bytes_u32(&stub);
	skip_code(&stub, X86_BND);
	if (!skip_code(&stub, X86_JUMP_THROUGH_RIP))
		return NULL;
	address += (int32_t)bytes_u32(&stub);
	return slot_at(plt, address + (stub.at - start));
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
			 x86_stub_slot(plt, bytes_split(&code, size), address));
}

static uint64_t arm64_adrp_page(uint32_t instruction, uint64_t address)
{
	uint32_t pages = (instruction >> 5 & 0x7ffff) << 2 | (instruction >> 29 & 3);

	return (address & ~0xfffULL) + (uint64_t)((int64_t)(int32_t)(pages << 11) * 2);
}

static void add_arm64_stubs(struct plt *plt, struct bytes code, uint64_t address)
{
	uint64_t start = 0, page = 0;
	const struct got_slot *slot = NULL;
	uint32_t previous = 0;

	for (; bytes_left(&code) >= 4; address += 4) {
		uint32_t instruction = bytes_u32(&code);

		if ((instruction & ARM64_ADRP_MASK) == ARM64_ADRP_X16) {
			start = previous == ARM64_BTI_C ? address - 4 : address;
			page = arm64_adrp_page(instruction, address);
		} else if ((instruction & ARM64_LDR_MASK) == ARM64_LDR_X17_X16) {
			slot = slot_at(plt, page + (uint64_t)(instruction >> 10 & 0xfff) * 8);
		} else if (instruction == ARM64_BR_X17) {
			add_stub(plt, start, address + 4, slot);
			slot = NULL;
		}
		previous = instruction;
	}
}

/* With no sections, search all the code: nothing but a stub jumps through one of the PLT's slots. */
static void add_from_segments(struct plt *plt, const struct image *image)
{
	struct dynamic_tables tables;
	GElf_Rela relocation;
	GElf_Phdr segment;
	const uint8_t *code;
	GElf_Sym symbol;
	uint64_t start;
	size_t size;

	if (!dynamic_tables_find(image, &tables) ||
	    !segment_of_type(image->elf, PT_LOAD, PF_X, &segment))
		return;
	for (int i = 0; gelf_getrela(tables.plt_relocations, i, &relocation); i++) {
		int index = (int)GELF_R_SYM(relocation.r_info);

		if (index && gelf_getsym(tables.symbols, index, &symbol))
			vec_push(
				&plt->slots,
				(struct got_slot){ relocation.r_offset,
						   .name = dynamic_name(&tables, symbol.st_name) });
	}
	vec_sort(&plt->slots, compare_starts);
	start = roundup(segment.p_vaddr, X86_STUB_SIZE);
	code = plt->slots.count ? image_bytes_at(image, start, &size) : NULL;
	if (code && image->arch == ARCH_X86_64)
		add_x86_stubs(plt, bytes_over(code, size), start);
	else if (code)
		add_arm64_stubs(plt, bytes_over(code, size), start);
}

void plt_read(const struct image *image, plt_stub_vec *out)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	struct plt plt = { .stubs = out };

	if (image->arch == ARCH_UNKNOWN)
		return;
	if (!section_of_type(image->elf, SHT_PROGBITS, NULL))
		add_from_segments(&plt, image);
	read_slots(&plt, image, ".rela.plt", true);
	read_slots(&plt, image, ".rela.dyn", false);
	vec_sort(&plt.slots, compare_starts);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		GElf_Shdr header;
		Elf_Data *data = elf_rawdata(section_named(image->elf, sections[i], &header), NULL);

		if (!data || !data->d_buf)
			continue;
		if (image->arch == ARCH_X86_64)
			add_x86_stubs(&plt, bytes_over(data->d_buf, data->d_size), header.sh_addr);
		else
			add_arm64_stubs(&plt, bytes_over(data->d_buf, data->d_size),
					header.sh_addr);
	}
	vec_fini(&plt.slots);
	vec_fini(&plt.lazy_slots);
}
