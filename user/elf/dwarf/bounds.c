// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/dwarf/bounds.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "elf/dwarf/sframe.h"
#include "util/sorted.h"
#include "util/alloc.h"
#include "util/bytes.h"
#include "util/vec.h"

/* Version 1; a relative pointer to .eh_frame; a count; then pairs of offsets from the header. */
#define USUAL_INDEX_HEADER "\x01\x1b\x03\x3b"

struct span {
	uint64_t start;
	uint64_t end;
};

struct bounds {
	const unsigned char *ident;
	Elf_Data frames;
	uint64_t frames_address;

	/* The linker's sorted index, if there is one. Else every entry is read into spans. */
	const uint8_t *index;
	uint32_t index_count;
	uint64_t index_address;
	vec_of(struct span) spans;

	Elf *elf;
	struct sframe *sframe; /* read when .eh_frame first lacks an address */
};

static struct bytes reader(const struct bounds *bounds, const uint8_t *at, const uint8_t *end)
{
	struct bytes bytes = bytes_over(at, at < end ? end - at : 0);

	bytes.big_endian = bounds->ident[EI_DATA] == ELFDATA2MSB;
	return bytes;
}

static uint64_t read_encoded(const struct bounds *bounds, struct bytes *bytes, uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		return bounds->ident[EI_CLASS] == ELFCLASS32 ? bytes_u32(bytes) : bytes_u64(bytes);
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

static uint8_t address_encoding(const struct bounds *bounds, const Dwarf_CIE *cie)
{
	struct bytes data;

	if (cie->augmentation[0] != 'z' || !cie->augmentation_data)
		return DW_EH_PE_absptr;
	data = reader(bounds, cie->augmentation_data,
		      cie->augmentation_data + cie->augmentation_data_size);
	for (const char *letter = cie->augmentation + 1; *letter; letter++) {
		if (*letter == 'R')
			return bytes_u8(&data);
		if (*letter == 'L')
			bytes_u8(&data);
		else if (*letter == 'P')
			read_encoded(bounds, &data, bytes_u8(&data));
	}
	return DW_EH_PE_absptr;
}

static bool read_entry(struct bounds *bounds, Dwarf_Off offset, Dwarf_Off *next,
		       Dwarf_CFI_Entry *entry)
{
	return offset < bounds->frames.d_size &&
	       !dwarf_next_cfi(bounds->ident, &bounds->frames, true, offset, next, entry);
}

static bool span_of(struct bounds *bounds, const Dwarf_CFI_Entry *entry, struct span *out)
{
	Dwarf_CFI_Entry common;
	struct bytes bytes;
	uint8_t encoding;
	Dwarf_Off next;

	if (dwarf_cfi_cie_p(entry) || !read_entry(bounds, entry->fde.CIE_pointer, &next, &common) ||
	    !dwarf_cfi_cie_p(&common))
		return false;
	encoding = address_encoding(bounds, &common.cie);
	bytes = reader(bounds, entry->fde.start, entry->fde.end);
	out->start = read_encoded(bounds, &bytes, encoding);
	if ((encoding & 0x70) == DW_EH_PE_pcrel)
		out->start += bounds->frames_address +
			      (entry->fde.start - (uint8_t *)bounds->frames.d_buf);
	out->end = out->start + read_encoded(bounds, &bytes, encoding);
	return !bytes.overrun && out->start < out->end;
}

static void set_frames(struct bounds *bounds, const struct image *image, uint64_t address,
		       size_t limit)
{
	size_t size = 0;

	bounds->frames.d_buf = (void *)image_bytes_at(image, address, &size);
	bounds->frames.d_size = MIN(size, limit);
	bounds->frames_address = address;
}

static bool use_index(struct bounds *bounds, const struct image *image)
{
	const uint8_t *header;
	struct bytes bytes;
	GElf_Phdr segment;
	size_t size;

	if (!segment_of_type(image->elf, PT_GNU_EH_FRAME, 0, &segment))
		return false;
	header = image_bytes_at(image, segment.p_vaddr, &size);
	if (!header || size < 12 || memcmp(header, USUAL_INDEX_HEADER, 4) != 0)
		return false;
	bytes = reader(bounds, header + 4, header + size);
	set_frames(bounds, image, segment.p_vaddr + 4 + (int32_t)bytes_u32(&bytes), SIZE_MAX);
	bounds->index_count = bytes_u32(&bytes);
	bounds->index_address = segment.p_vaddr;
	bounds->index = bytes_take(&bytes, (uint64_t)bounds->index_count * 8);
	return bounds->index;
}

static void read_every_entry(struct bounds *bounds, const struct image *image)
{
	Dwarf_CFI_Entry entry;
	GElf_Shdr header;
	struct span span;

	if (!section_named(image->elf, ".eh_frame", &header))
		return;
	set_frames(bounds, image, header.sh_addr, header.sh_size);
	for (Dwarf_Off offset = 0; read_entry(bounds, offset, &offset, &entry);) {
		if (span_of(bounds, &entry, &span))
			vec_push(&bounds->spans, span);
	}
	vec_sort(&bounds->spans, compare_starts);
}

struct bounds *bounds_new(const struct image *image)
{
	struct bounds *bounds = alloc_one(struct bounds);

	bounds->ident = image->data;
	bounds->elf = image->elf;
	if (!use_index(bounds, image))
		read_every_entry(bounds, image);
	return bounds;
}

void bounds_free(struct bounds *bounds)
{
	if (!bounds)
		return;
	vec_fini(&bounds->spans);
	sframe_free(bounds->sframe);
	free(bounds);
}

static uint64_t index_word(const struct bounds *bounds, size_t word)
{
	struct bytes bytes = reader(bounds, bounds->index + word * 4, bounds->index + word * 4 + 4);

	return bounds->index_address + (int32_t)bytes_u32(&bytes);
}

static bool search_index(struct bounds *bounds, uint64_t address, struct span *out)
{
	size_t low = 0, high = bounds->index_count;
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (index_word(bounds, 2 * middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low &&
	       read_entry(bounds, index_word(bounds, 2 * low - 1) - bounds->frames_address, &next,
			  &entry) &&
	       span_of(bounds, &entry, out);
}

bool bounds_find(struct bounds *bounds, uint64_t address, uint64_t *start, uint64_t *end)
{
	const struct span *span = last_starting_by(&bounds->spans, address);
	struct span indexed;

	if (bounds->index && search_index(bounds, address, &indexed))
		span = &indexed;
	if (!span || address < span->start || address >= span->end) {
		bounds->sframe = bounds->sframe ?: sframe_of_elf(bounds->elf);
		return sframe_find_function(bounds->sframe, address, start, end);
	}
	*start = span->start;
	*end = span->end;
	return true;
}
