// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/dwarf/debug_info.h"

#include <dwarf.h>

#include "elf/dwarf/inflate.h"
#include "elf/dwarf/package.h"
#include "elf/dwarf/relocate.h"
#include "elf/dwarf/scopes.h"
#include "elf/dwarf/split_check.h"
#include "util/sorted.h"
#include "util/alloc.h"
#include "util/scope.h"

struct unit {
	Dwarf_Die die; /* with split DWARF the skeleton, which has the lines */
	Dwarf_Die body; /* has the functions */
	bool opened;
	struct unit_scopes scopes;
};

struct debug_info {
	const struct lookup *lookup;
	uint32_t binary;
	const struct image *image;
	struct image *relocated; /* a module's copy */
	Elf *elf; /* any other file */
	inflated_vec inflated;
	Dwarf *dwarf;
	struct image *supplement_image;
	Dwarf *supplement;
	struct package *package;
	bool tried_package;
	struct map function_bounds; /* for split_check.h */
	vec_of(struct unit) units;
	scope_vec ranges; /* each item is an index of units */
	struct map paths; /* string ids by the address of libdw's text */
	die_vec dies;
};

/* Open the file afresh: libdw needs a descriptor, to find the .dwo files beside it. */
static bool open_dwarf(struct debug_info *info, const struct image *image)
{
	struct stat status;
	auto_close int fd = image->path ? open_regular(image->path, &status) : -1;
	Elf *elf = NULL;

	if (image->header.e_type == ET_REL) {
		info->relocated = image_copy(image->data, image->size);
		elf = info->relocated ? info->relocated->elf : NULL;
	} else if (fd >= 0 && (size_t)status.st_size == image->size) {
		elf = info->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
		if (!elf)
			alloc_check_errno();
	}
	if (!elf)
		return false;
	inflate_debug_sections(elf, &info->inflated);
	if (info->relocated)
		relocate_debug_sections(elf);
	info->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (info->dwarf)
		dwarf_new_oom_handler(info->dwarf, memory_exhausted);
	else
		alloc_check_errno();
	elf_cntl(info->elf, ELF_C_FDDONE);
	if (!info->dwarf)
		warnings_add(info->lookup->warnings, "%s gives no lines or inlined calls: %s",
			     image->path, dwarf_errmsg(-1));
	return info->dwarf;
}

/* Left to itself, libdw would take a file at the link's path whatever its build id. */
static bool open_supplement(struct debug_info *info, const struct image *image)
{
	char text[BUILD_ID_TEXT_SIZE];
	struct build_id id;
	const char *link = supplement_link(image, &id);

	if (!link)
		return true;
	info->supplement_image = search_supplement(info->lookup, image);
	if (info->supplement_image) {
		inflate_debug_sections(info->supplement_image->elf, &info->inflated);
		info->supplement = dwarf_begin_elf(info->supplement_image->elf, DWARF_C_READ, NULL);
	}
	if (info->supplement_image && !info->supplement)
		alloc_check_errno();
	if (info->supplement)
		dwarf_setalt(info->dwarf, info->supplement);
	else
		warnings_add(
			info->lookup->warnings,
			"%s needs %s (build id %s), which dwz split off; give its folder with --debug-dir",
			image->path, link, build_id_text(&id, text));
	return info->supplement || !dwarf_getalt(info->dwarf);
}

/* .debug_aranges is often missing or partial, so ask the units themselves. */
static void index_units(struct debug_info *info)
{
	struct unit unit = { 0 };

	for (Dwarf_CU *at = NULL;
	     !dwarf_get_units(info->dwarf, at, &at, NULL, NULL, &unit.die, NULL);) {
		size_t known = info->ranges.count;

		if (unit.die.addr)
			scopes_add(&info->ranges, &unit.die, 0, 0, info->units.count);
		if (info->ranges.count > known)
			vec_push(&info->units, unit);
	}
	vec_sort(&info->ranges, compare_starts);
}

struct debug_info *debug_info_new(const struct lookup *lookup, uint32_t binary,
				  const struct image *image)
{
	struct debug_info *info = alloc_one(struct debug_info);

	info->lookup = lookup;
	info->binary = binary;
	info->image = image;
	if (!open_dwarf(info, image) || !open_supplement(info, image)) {
		debug_info_free(info);
		return NULL;
	}
	index_units(info);
	return info;
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	vec_for_each(unit, &info->units)
		unit_scopes_fini(&unit->scopes);
	vec_fini(&info->units);
	vec_fini(&info->ranges);
	vec_fini(&info->dies);
	map_fini(&info->paths);
	map_fini(&info->function_bounds);
	package_free(info->package);
	dwarf_end(info->dwarf);
	dwarf_end(info->supplement);
	elf_end(info->elf);
	image_free(info->relocated);
	image_free(info->supplement_image);
	inflated_fini(&info->inflated);
	free(info);
}

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name, Dwarf_Word otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? otherwise : value;
}

/* @path may be NULL, or relative to the folder in which @unit was compiled. */
static uint32_t full_path(struct debug_info *info, struct unit *unit, const char *path)
{
	uint64_t key = hash_mix(hash_mix(0, (uintptr_t)path), (uint64_t)(unit - info->units.items));
	uint32_t id = path ? map_get(&info->paths, key) : 0;
	auto_free char *joined = NULL;
	const char *folder;

	if (id || !path || !*path)
		return id;
	folder = *path == '/' ? NULL : text_of(&unit->die, DW_AT_comp_dir);
	if (folder && *folder &&
	    (strncmp(path, folder, strlen(folder)) != 0 || path[strlen(folder)] != '/'))
		joined = alloc_printf("%s/%s", folder, path + (strncmp(path, "./", 2) ? 0 : 2));
	id = code_string(info->lookup->code, joined ? joined : path);
	map_set(&info->paths, key, id);
	return id;
}

static const char *split_name(struct unit *unit)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(&unit->die, DW_AT_dwo_name, &attribute) ?:
					dwarf_attr(&unit->die, DW_AT_GNU_dwo_name, &attribute));
}

const struct image *debug_info_package(struct debug_info *info)
{
	if (!info->tried_package && vec_any(unit, &info->units, split_name(unit)))
		info->package = package_find(info->lookup, info->binary, info->image, info->dwarf);
	info->tried_package = true;
	return info->package ? package_image(info->package) : NULL;
}

static bool is_of_this_build(struct debug_info *info, struct unit *unit, Dwarf_Die *split)
{
	if (!info->function_bounds.count)
		split_check_prepare(info->image, &info->function_bounds);
	if (split_check_fits(&info->function_bounds, split))
		return true;
	warnings_add(
		info->lookup->warnings,
		"%s is not used, in a file or a package: it is from another build of %s; build or pack it again",
		split_name(unit), info->image->path);
	return false;
}

static void open_unit(struct debug_info *info, struct unit *unit)
{
	Dwarf_Die split = { 0 };

	unit->opened = true;
	unit->body = unit->die;
	if (!split_name(unit))
		return;
	if (!dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) &&
	    split.addr && is_of_this_build(info, unit, &split)) {
		unit->body = split;
	} else if (debug_info_package(info) && package_unit(info->package, &unit->die, &split) &&
		   is_of_this_build(info, unit, &split)) {
		unit->body = split;
		dwarf_lowpc(&unit->die, &unit->scopes.base);
	} else {
		warnings_add(
			info->lookup->warnings,
			"%s lacks some inlined calls: its .dwo files are neither beside it nor where they were built, and no .dwp package has them",
			info->image->path);
	}
}

/* In C, a linkage name is an internal alias such as __GI_memcpy. */
static uint32_t function_name(struct debug_info *info, Dwarf_Die *die)
{
	const char *name = text_of(die, DW_AT_linkage_name);

	if (!name)
		name = text_of(die, DW_AT_MIPS_linkage_name);
	if (!name || (strncmp(name, "_Z", 2) != 0 && strncmp(name, "_R", 2) != 0))
		name = text_of(die, DW_AT_name) ?: name;
	return name ? code_string(info->lookup->code, name) : 0;
}

static struct source_step line_at(struct debug_info *info, struct unit *unit, uint64_t address)
{
	Dwarf_Line *row;
	int line = 0;

	errno = 0;
	row = dwarf_getsrc_die(&unit->die, address);
	if (!row)
		alloc_check_errno();
	if (!row || dwarf_lineno(row, &line) || line < 0)
		return (struct source_step){ 0 };
	return (struct source_step){ .file = full_path(info, unit, dwarf_linesrc(row, NULL, NULL)),
				     .line = line };
}

static struct source_step call_site(struct debug_info *info, struct unit *unit, Dwarf_Die *call)
{
	struct source_step step = { .line = number_of(call, DW_AT_call_line, 0) };
	Dwarf_Word index = number_of(call, DW_AT_call_file, UINT64_MAX);
	Dwarf_Files *paths;
	size_t count;

	errno = 0;
	if (dwarf_getsrcfiles(&unit->die, &paths, &count))
		alloc_check_errno();
	else if (index < count)
		step.file = full_path(info, unit, dwarf_filesrc(paths, index, NULL, NULL));
	return step;
}

static uint32_t start_line(Dwarf_Die *function)
{
	int line;

	return dwarf_decl_line(function, &line) ? 0 : line;
}

void debug_info_find(struct debug_info *info, uint64_t address, bool lines, source_chain *out)
{
	const struct scope *range = last_starting_by(&info->ranges, address);
	struct source_step step = { 0 };
	struct unit *unit;

	out->count = 0;
	if (!range || address >= range->end)
		return;
	unit = &info->units.items[range->item];
	if (!unit->opened)
		open_unit(info, unit);
	unit_scopes_find(&unit->scopes, &unit->body, address, &info->dies);
	if (lines)
		step = line_at(info, unit, address);
	for (size_t i = info->dies.count; i > 1; i--) {
		Dwarf_Die *call = &info->dies.items[i - 1];

		step.function = function_name(info, call);
		step.start_line = lines ? start_line(call) : 0;
		vec_push(out, step);
		if (lines)
			step = call_site(info, unit, call);
	}
	step.function = info->dies.count ? function_name(info, &info->dies.items[0]) : 0;
	step.start_line = lines && info->dies.count ? start_line(&info->dies.items[0]) : 0;
	vec_push(out, step);
}

void debug_info_split_files(struct debug_info *info, split_file_vec *out)
{
	vec_for_each(unit, &info->units) {
		const char *name = split_name(unit);

		if (name)
			vec_push(out, (struct split_file){ code_string(info->lookup->code, name),
							   full_path(info, unit, name) });
	}
}
