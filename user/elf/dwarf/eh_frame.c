// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/dwarf/eh_frame.h"

#include <dwarf.h>

#include "elf/dwarf/cfi_limits.h"
#include "elf/locate/image.h"
#include "util/alloc.h"
#include "util/guide.h"
#include "util/sorted.h"

/* Version 1; a relative pointer to .eh_frame; a count; then pairs of offsets from the header. */
#define USUAL_INDEX_HEADER "\x01\x1b\x03\x3b"

struct listed_entry {
	uint64_t start;
	Dwarf_Off offset;
};

struct eh_frame {
	const unsigned char *ident;
	Elf_Data frames;
	uint64_t frames_address;
	bool is_debug_frame;

	/* The linker's sorted index, if there is one. Else every entry is listed. */
	const uint8_t *index;
	uint64_t index_address;
	struct guide guide;
	vec_of(struct listed_entry) list;
	/* Here libdw may choose a dead or damaged entry over the one that we find. */
	uint64_t doubted_start, doubted_end;
	struct listed_entry ahead; /* the last address prefetched, and its entry */

	/* The common entry that was read last: most functions have the same. */
	Dwarf_Off common_offset;
	struct eh_common common;
	uint8_t address_encoding;
	bool has_extra_data; /* its functions have some, after its size */
	bool has_known_layout;
};

static struct bytes reader(const struct eh_frame *table, const uint8_t *at, const uint8_t *end)
{
	struct bytes bytes = bytes_over(at, at < end ? end - at : 0);

	bytes.big_endian = table->ident[EI_DATA] == ELFDATA2MSB;
	return bytes;
}

static uint64_t read_encoded(const struct eh_frame *table, struct bytes *bytes, uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		return table->ident[EI_CLASS] == ELFCLASS32 ? bytes_u32(bytes) : bytes_u64(bytes);
	case DW_EH_PE_udata4:
		return bytes_u32(bytes);
	case DW_EH_PE_sdata4:
		return (int32_t)bytes_u32(bytes);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return bytes_u64(bytes);
	default:
		bytes->overrun = true;
		return 0;
	}
}

static uint8_t address_encoding(const struct eh_frame *table, const Dwarf_CIE *cie)
{
	struct bytes data;

	if (cie->augmentation[0] != 'z' || !cie->augmentation_data)
		return DW_EH_PE_absptr;
	data = reader(table, cie->augmentation_data,
		      cie->augmentation_data + cie->augmentation_data_size);
	for (const char *letter = cie->augmentation + 1; *letter; letter++) {
		if (*letter == 'R')
			return bytes_u8(&data);
		if (*letter == 'L')
			bytes_u8(&data);
		else if (*letter == 'P')
			read_encoded(table, &data, bytes_u8(&data));
	}
	return DW_EH_PE_absptr;
}

static bool read_entry(struct eh_frame *table, Dwarf_Off offset, Dwarf_Off *next,
		       Dwarf_CFI_Entry *entry)
{
	return offset < table->frames.d_size &&
	       !dwarf_next_cfi(table->ident, &table->frames, !table->is_debug_frame, offset, next,
			       entry);
}

static bool has_only(const char *augmentation, const char *letters)
{
	return !augmentation[strspn(augmentation, letters)];
}

static bool read_common(struct eh_frame *table, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	const Dwarf_CIE *cie = &entry.cie;
	Dwarf_Off next;

	if (table->common.instructions.at && offset == table->common_offset)
		return true;
	if (!read_entry(table, offset, &next, &entry) || !dwarf_cfi_cie_p(&entry))
		return false;
	table->common_offset = offset;
	table->address_encoding = address_encoding(table, cie);
	table->has_extra_data = cie->augmentation[0] == 'z';
	table->has_known_layout =
		(table->address_encoding & 0xf0) <= DW_EH_PE_pcrel &&
		(table->has_extra_data ? has_only(cie->augmentation + 1, "LPRSBG") :
					 has_only(cie->augmentation, "S"));
	table->common = (struct eh_common){
		reader(table, cie->initial_instructions, cie->initial_instructions_end),
		cie->code_alignment_factor,
		cie->data_alignment_factor,
		cie->return_address_register,
		.is_ordinary = table->has_known_layout && has_only(cie->augmentation, "zLPR"),
	};
	return true;
}

static bool read_function(struct eh_frame *table, const Dwarf_CFI_Entry *entry,
			  struct eh_function *out)
{
	struct bytes bytes;

	if (dwarf_cfi_cie_p(entry) || !read_common(table, entry->fde.CIE_pointer))
		return false;
	bytes = reader(table, entry->fde.start, entry->fde.end);
	out->start = read_encoded(table, &bytes, table->address_encoding);
	if ((table->address_encoding & 0x70) == DW_EH_PE_pcrel)
		out->start +=
			table->frames_address + (entry->fde.start - (uint8_t *)table->frames.d_buf);
	out->end = out->start + read_encoded(table, &bytes, table->address_encoding);
	if (bytes.overrun)
		return false;
	if (table->has_extra_data)
		bytes_take(&bytes, bytes_varint(&bytes));
	out->instructions = bytes;
	out->common = &table->common;
	return true;
}

/* Of the function that was read last. */
static bool is_fit_for_libdw(const struct eh_frame *table, const struct eh_function *function)
{
	static const uint8_t zeros[sizeof(uint64_t)];
	struct bytes address = bytes_over(zeros, sizeof(zeros));

	read_encoded(table, &address, table->address_encoding);
	return table->has_known_layout &&
	       cfi_is_within_limits(function->common->instructions, address.at - zeros) &&
	       cfi_is_within_limits(function->instructions, address.at - zeros);
}

static void set_frames(struct eh_frame *table, Elf *elf, uint64_t address, size_t limit)
{
	size_t size = 0;

	table->frames.d_buf = (void *)segment_bytes_at(elf, address, &size);
	table->frames.d_size = MIN(size, limit);
	table->frames_address = address;
}

static in_line uint64_t index_word(const struct eh_frame *table, size_t word)
{
	struct bytes bytes = bytes_over(table->index + word * 4, 4);

	bytes.big_endian = table->ident[EI_DATA] == ELFDATA2MSB;
	return table->index_address + (int32_t)bytes_u32(&bytes);
}

static in_line uint64_t indexed_start(const void *table, size_t index)
{
	return index_word(table, 2 * index);
}

static bool use_index(struct eh_frame *table, Elf *elf)
{
	const uint8_t *header;
	struct bytes bytes;
	GElf_Phdr segment;
	uint32_t count;
	size_t size;

	if (!segment_of_type(elf, PT_GNU_EH_FRAME, 0, &segment))
		return false;
	header = segment_bytes_at(elf, segment.p_vaddr, &size);
	if (!header || size < 12 || memcmp(header, USUAL_INDEX_HEADER, 2) != 0)
		return false;
	bytes = reader(table, header + 4, header + size);
	set_frames(table, elf, segment.p_vaddr + 4 + (int32_t)bytes_u32(&bytes), SIZE_MAX);
	if (memcmp(header, USUAL_INDEX_HEADER, 4) != 0)
		return false;
	count = bytes_u32(&bytes);
	table->index_address = segment.p_vaddr;
	table->index = bytes_take(&bytes, (uint64_t)count * 8);
	if (table->index)
		guide_init(&table->guide, table, count, indexed_start);
	return table->index;
}

static void doubt(struct eh_frame *table, uint64_t start, uint64_t end)
{
	table->doubted_start = table->doubted_end ? MIN(table->doubted_start, start) : start;
	table->doubted_end = MAX(table->doubted_end, end);
}

static void list_every_entry(struct eh_frame *table)
{
	uint64_t lowest = UINT64_MAX;
	struct eh_function function;
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off offset = 0, next; read_entry(table, offset, &next, &entry); offset = next) {
		if (dwarf_cfi_cie_p(&entry) || !read_common(table, entry.fde.CIE_pointer))
			continue;
		if (!table->has_known_layout || !read_function(table, &entry, &function)) {
			doubt(table, 0, UINT64_MAX);
			continue;
		}
		if (function.start >= function.end)
			continue;
		/*
		 * A function that the linker dropped keeps its entry in .debug_frame, at 0. libdw
		 * ignores that only if it overlaps an earlier entry.
		 */
		if (!function.start) {
			if (function.end <= lowest)
				doubt(table, 0, function.end);
			continue;
		}
		if (!is_fit_for_libdw(table, &function))
			doubt(table, function.start, function.end);
		lowest = MIN(lowest, function.start);
		vec_push(&table->list, (struct listed_entry){ function.start, offset });
	}
	vec_sort(&table->list, compare_starts);
}

struct eh_frame *eh_frame_new(Elf *elf)
{
	struct eh_frame *table = alloc_one(struct eh_frame);
	GElf_Shdr header;

	table->ident = (const unsigned char *)elf_getident(elf, NULL);
	if (!table->ident || use_index(table, elf))
		return table;
	if (section_named(elf, ".eh_frame", &header))
		set_frames(table, elf, header.sh_addr, header.sh_size);
	list_every_entry(table);
	return table;
}

struct eh_frame *eh_frame_of_debug_frame(Dwarf *dwarf)
{
	struct eh_frame *table = alloc_one(struct eh_frame);
	Elf *elf = dwarf_getelf(dwarf);
	/* libdw has inflated it in place. */
	Elf_Data *data = elf_getdata(section_named(elf, ".debug_frame", NULL) ?:
					     section_named(elf, ".zdebug_frame", NULL),
				     NULL);

	table->is_debug_frame = true;
	if (data && data->d_buf) {
		table->ident = (const unsigned char *)elf_getident(elf, NULL);
		table->frames = *data;
		list_every_entry(table);
	}
	return table;
}

void eh_frame_free(struct eh_frame *table)
{
	if (!table)
		return;
	vec_fini(&table->guide.firsts);
	vec_fini(&table->list);
	free(table);
}

/* Where the last entry that starts by @address is; past the end if there is none. */
static Dwarf_Off entry_offset(const struct eh_frame *table, uint64_t address)
{
	const struct listed_entry *listed = last_starting_by(&table->list, address);
	size_t count = guide_count(&table->guide, table, address, indexed_start);

	if (count)
		return index_word(table, 2 * count - 1) - table->frames_address;
	return listed ? listed->offset : table->frames.d_size;
}

void eh_frame_prefetch(struct eh_frame *table, uint64_t address)
{
	table->ahead = (struct listed_entry){ address, entry_offset(table, address) };
	if (table->ahead.offset < table->frames.d_size)
		__builtin_prefetch((const char *)table->frames.d_buf + table->ahead.offset);
}

bool eh_frame_find(struct eh_frame *table, uint64_t address, struct eh_function *out)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (!address || address != table->ahead.start)
		eh_frame_prefetch(table, address);
	return read_entry(table, table->ahead.offset, &next, &entry) &&
	       read_function(table, &entry, out) && address >= out->start && address < out->end;
}

enum cfi_lookup eh_frame_ask_libdw(struct eh_frame *table, Dwarf_CFI *rows, uint64_t address,
				   Dwarf_Frame **row)
{
	struct eh_function function;

	if (!rows || !eh_frame_find(table, address, &function))
		return CFI_ABSENT;
	if ((address >= table->doubted_start && address < table->doubted_end) ||
	    !is_fit_for_libdw(table, &function))
		return CFI_DAMAGED;
	return dwarf_cfi_addrframe(rows, address, row) < 0 ? CFI_ABSENT : CFI_FOUND;
}
