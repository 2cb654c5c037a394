// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/dwarf/package.h"

#include <dwarf.h>

#include "elf/dwarf/inflate.h"
#include "elf/dwarf/package_index.h"
#include "util/alloc.h"

/* The sections of one unit. The last three are not in the index, and the last two are the binary's. */
enum {
	PART_INFO,
	PART_ABBREV,
	PART_STR_OFFSETS,
	PART_RNGLISTS,
	PART_STR,
	PART_ADDR,
	PART_RANGES,
	PART_COUNT
};

static const char part_names[PART_COUNT + 1][24] = {
	".debug_info.dwo", ".debug_abbrev.dwo", ".debug_str_offsets.dwo", ".debug_rnglists.dwo",
	".debug_str.dwo",  ".debug_addr.dwo",	".debug_ranges.dwo",	  ".shstrtab"
};

/* The headers of an ELF file whose sections are given their contents once it is open. */
struct unit_file {
	Elf64_Ehdr header;
	Elf64_Shdr sections[PART_COUNT + 2];
	char names[sizeof(part_names)];
	Elf *elf;
	Dwarf *dwarf;
};

struct package {
	struct image *image;
	Elf *binary;
	inflated_vec inflated;
	struct package_index index;
	vec_of(struct unit_file *) files;
};

static struct bytes section_bytes(Elf *elf, const char *name)
{
	Elf_Data *data = elf_getdata(section_named(elf, name, NULL), NULL);

	return data && data->d_buf ? bytes_over(data->d_buf, data->d_size) : bytes_over(NULL, 0);
}

static void read_index(Elf *elf, struct package_index *out)
{
	package_index_read(section_bytes(elf, ".debug_cu_index"), out);
}

/* 0 unless @unit is a skeleton or a split unit. */
static uint64_t unit_id(Dwarf_CU *unit)
{
	uint64_t id = 0;
	uint8_t type = 0;

	dwarf_cu_info(unit, NULL, &type, NULL, NULL, &id, NULL, NULL);
	return type == DW_UT_skeleton || type == DW_UT_split_compile ? id : 0;
}

static bool has_every_unit(const void *skeletons, const struct image *image)
{
	/* A copy of its own, since inflating changes the headers. */
	struct image *copy = image_open(image->path);
	struct package_index index = { 0 };
	inflated_vec inflated = { 0 };
	bool has_all;

	if (!copy)
		return false;
	inflate_debug_sections(copy->elf, &inflated);
	read_index(copy->elf, &index);
	has_all = index.rows.count;
	for (Dwarf_CU *at = NULL;
	     has_all && !dwarf_get_units((Dwarf *)skeletons, at, &at, NULL, NULL, NULL, NULL);)
		has_all = !unit_id(at) || map_get(&index.rows, unit_id(at));
	package_index_fini(&index);
	image_free(copy);
	inflated_fini(&inflated);
	return has_all;
}

struct package *package_find(const struct lookup *lookup, uint32_t binary,
			     const struct image *image, Dwarf *skeletons)
{
	struct image *found = search_package(lookup, binary, image,
					     &(struct package_test){ has_every_unit, skeletons });
	struct package *package;

	if (!found)
		return NULL;
	package = alloc_one(struct package);
	package->image = found;
	package->binary = dwarf_getelf(skeletons);
	inflate_debug_sections(found->elf, &package->inflated);
	read_index(found->elf, &package->index);
	return package;
}

void package_free(struct package *package)
{
	if (!package)
		return;
	vec_for_each(file, &package->files) {
		dwarf_end((*file)->dwarf);
		elf_end((*file)->elf);
		free(*file);
	}
	vec_fini(&package->files);
	package_index_fini(&package->index);
	image_free(package->image);
	inflated_fini(&package->inflated);
	free(package);
}

const struct image *package_image(const struct package *package)
{
	return package->image;
}

/* The binary's section @name, from where the attribute @base of @skeleton says that its part starts. */
static struct bytes part_in_binary(const struct package *package, const char *name,
				   Dwarf_Die *skeleton, unsigned int base)
{
	struct bytes bytes = section_bytes(package->binary, name);
	Dwarf_Attribute attribute;
	Dwarf_Word offset = 0;

	dwarf_formudata(dwarf_attr(skeleton, base, &attribute), &offset);
	bytes_take(&bytes, offset);
	return bytes;
}

static void find_parts(const struct package *package, Dwarf_Die *skeleton, uint32_t row,
		       struct bytes parts[PART_COUNT])
{
	static const uint32_t section_ids[PART_STR] = { 1, 3, 6, 8 };
	const struct package_index *index = &package->index;

	for (int part = 0; part < (index->version == 5 ? PART_STR : PART_RNGLISTS); part++)
		parts[part] =
			package_index_part(index, row, section_ids[part],
					   section_bytes(package->image->elf, part_names[part]));
	parts[PART_STR] = section_bytes(package->image->elf, part_names[PART_STR]);
	parts[PART_ADDR] = part_in_binary(
		package, ".debug_addr", skeleton,
		dwarf_hasattr(skeleton, DW_AT_addr_base) ? DW_AT_addr_base : DW_AT_GNU_addr_base);
	parts[PART_RANGES] =
		part_in_binary(package, ".debug_ranges", skeleton, DW_AT_GNU_ranges_base);
}

static void open_parts(struct unit_file *file, const struct bytes parts[PART_COUNT])
{
	file->header = (Elf64_Ehdr){ { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				       EV_CURRENT },
				     .e_version = EV_CURRENT,
				     .e_shoff = offsetof(struct unit_file, sections),
				     .e_shentsize = sizeof(Elf64_Shdr),
				     .e_shnum = ARRAY_SIZE(file->sections),
				     .e_shstrndx = PART_COUNT + 1 };
	memcpy(file->names, part_names, sizeof(part_names));
	for (size_t part = 0; part <= PART_COUNT; part++)
		file->sections[part + 1] =
			(Elf64_Shdr){ part * sizeof(*part_names),
				      part == PART_COUNT ? SHT_STRTAB : SHT_PROGBITS,
				      .sh_offset = offsetof(struct unit_file, names),
				      .sh_size = sizeof(part_names) };
	file->elf = elf_memory((char *)file, offsetof(struct unit_file, elf));
	for (size_t part = 0; part < PART_COUNT; part++)
		section_replace_contents(elf_getscn(file->elf, part + 1), (void *)parts[part].at,
					 bytes_left(&parts[part]));
	file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (file->dwarf)
		dwarf_new_oom_handler(file->dwarf, memory_exhausted);
}

bool package_unit(struct package *package, Dwarf_Die *skeleton, Dwarf_Die *out)
{
	uint32_t row = map_get(&package->index.rows, unit_id(skeleton->cu));
	struct bytes parts[PART_COUNT] = { 0 };
	struct unit_file *file;
	Dwarf_CU *unit;

	if (!row)
		return false;
	file = alloc_one(struct unit_file);
	vec_push(&package->files, file);
	find_parts(package, skeleton, row, parts);
	open_parts(file, parts);
	return file->dwarf && !dwarf_get_units(file->dwarf, NULL, &unit, NULL, NULL, out, NULL) &&
	       out->addr && unit_id(unit) == unit_id(skeleton->cu);
}
