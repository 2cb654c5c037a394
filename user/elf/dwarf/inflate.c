// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/dwarf/inflate.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

#include "util/alloc.h"

#define COMPRESSED_WITH_ZSTD 2
#define MAX_RATIO 1032 /* deflate's own limit */
#define HUGE_PAGE_SIZE ((size_t)2 << 20)

static bool decompress(const GElf_Chdr *header, const void *input, size_t size, void *out)
{
	struct libdeflate_decompressor *state;
	bool succeeded;

	if (header->ch_type == COMPRESSED_WITH_ZSTD)
		return ZSTD_decompress(out, header->ch_size, input, size) == header->ch_size;
	if (header->ch_type != ELFCOMPRESS_ZLIB)
		return false;
	state = libdeflate_alloc_decompressor();
	if (!state)
		memory_exhausted();
	succeeded = libdeflate_zlib_decompress(state, input, size, out, header->ch_size, NULL) ==
		    LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(state);
	return succeeded;
}

/* Faulting in small pages one by one would take as long as filling them. */
static void *map_output(size_t size)
{
	void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (data == MAP_FAILED)
		memory_exhausted();
	if (size >= HUGE_PAGE_SIZE)
		madvise(data, size, MADV_HUGEPAGE);
	madvise(data, size, MADV_POPULATE_WRITE);
	return data;
}

/* Versions of libdw differ in which of a section's two views they read. */
void section_replace_contents(Elf_Scn *section, void *data, size_t size)
{
	Elf_Data *views[] = { elf_getdata(section, NULL), elf_rawdata(section, NULL) };

	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		if (!views[i])
			continue;
		views[i]->d_buf = data;
		views[i]->d_size = size;
		views[i]->d_type = ELF_T_BYTE;
	}
}

static bool inflate_section(Elf *elf, Elf_Scn *section, inflated_vec *out)
{
	size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	const Elf_Data *raw = elf_rawdata(section, NULL);
	struct inflated_section contents;
	GElf_Chdr header;

	if (!raw || raw->d_size < skipped || !gelf_getchdr(section, &header) || !header.ch_size ||
	    header.ch_size / MAX_RATIO > raw->d_size)
		return false;
	contents = (struct inflated_section){ map_output(header.ch_size), header.ch_size };
	vec_push(out, contents);
	if (!decompress(&header, (const char *)raw->d_buf + skipped, raw->d_size - skipped,
			contents.data))
		return false;
	section_replace_contents(section, contents.data, contents.size);
	return true;
}

static bool is_needed(const char *name)
{
	static const char *const needed[] = { "info",	  "abbrev",  "line",	    "line_str",
					      "str",	  "addr",    "str_offsets", "ranges",
					      "rnglists", "cu_index" };
	size_t length = strcspn(name, "."); /* a package's end in ".dwo" */

	for (size_t i = 0; i < ARRAY_SIZE(needed); i++) {
		if (strlen(needed[i]) == length && !strncmp(name, needed[i], length))
			return true;
	}
	return false;
}

void inflate_debug_sections(Elf *elf, inflated_vec *out)
{
	static const char prefix[] = ".debug_";
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) < 0)
		return;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;

		if (!name || strncmp(name, prefix, strlen(prefix)) != 0 ||
		    !(header.sh_flags & SHF_COMPRESSED))
			continue;
		if (!is_needed(name + strlen(prefix)) || !inflate_section(elf, section, out))
			header.sh_type = SHT_NOBITS;
		header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
		gelf_update_shdr(section, &header);
	}
}

void inflated_fini(inflated_vec *sections)
{
	vec_for_each(section, sections)
		munmap(section->data, section->size);
	vec_fini(sections);
}
