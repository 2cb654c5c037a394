// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/kernel/modules.h"

#include <sys/utsname.h>

#include "elf/dwarf/relocate.h"
#include "util/alloc.h"
#include "util/bytes.h"
#include "util/file.h"
#include "util/scope.h"

#define MAX_NOTES_SIZE 65536
#define MAX_INDEX_SIZE ((size_t)64 << 20)
#define NO_BUILD_ID UINT32_MAX /* in place of a binary, so that it is asked for only once */

typedef vec_of(GElf_Sym) elf_symbol_vec;

struct build_id kernel_notes_build_id(const char *path)
{
	auto_vec byte_vec contents = { 0 };
	struct build_id id = { 0 };
	struct bytes notes;

	if (file_read_all(path, MAX_NOTES_SIZE, &contents) < 0)
		return id;
	for (notes = bytes_over(contents.items, contents.count); bytes_left(&notes) && !id.size;) {
		const void *name, *value;
		Elf64_Nhdr note;

		bytes_copy(&notes, sizeof(note), &note);
		name = bytes_take(&notes, roundup((uint64_t)note.n_namesz, 4));
		value = bytes_take(&notes, roundup((uint64_t)note.n_descsz, 4));
		if (name && value && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
		    !memcmp(name, "GNU", 4)) {
			id.size = MIN(note.n_descsz, MAX_BUILD_ID);
			memcpy(id.bytes, value, id.size);
		}
	}
	return id;
}

/* Takes over @path. */
static uint32_t add_module(struct kernel_modules *modules, struct code *code, const char *name,
			   char *path, const struct build_id *id)
{
	struct binary module = { BINARY_KERNEL, code_string(code, path), .build_id = *id };
	uint32_t binary = code_binary(code, &module);

	free(path);
	map_set(&modules->binaries, code_string(code, name), binary);
	return binary;
}

static char *bare_file_name(const char *name)
{
	return alloc_printf("%.*s.ko", (int)strcspn(name + 1, "]"), name + 1);
}

void kernel_modules_note(struct kernel_modules *modules, struct code *code, const char *name,
			 const struct mapping *map)
{
	if (map->build_id && map->build_id->size)
		add_module(modules, code, name,
			   *map->path == '/' ? alloc_string(map->path) : bare_file_name(name),
			   map->build_id);
}

char *kernel_modules_path(const char *index, const char *folder, const char *file_name)
{
	for (const char *line = index; *line; line = strchrnul(line, '\n'), line += !!*line) {
		size_t length = strcspn(line, ":\n");
		const char *slash = memrchr(line, '/', length), *at = slash ? slash + 1 : line;
		const char *wanted = file_name;

		for (; *wanted && *wanted == (*at == '-' ? '_' : *at); at++)
			wanted++;
		if (!*wanted)
			return alloc_printf("%s%.*s", *line == '/' ? "" : folder, (int)length,
					    line);
	}
	return NULL;
}

static char *installed_path(struct kernel_modules *modules, const char *file_name)
{
	auto_free char *folder = NULL, *index = NULL;
	struct utsname names;

	if (uname(&names) < 0)
		return NULL;
	folder = alloc_printf("/lib/modules/%s/", names.release);
	index = alloc_printf("%smodules.dep", folder);
	if (!modules->index.count && file_read_all(index, MAX_INDEX_SIZE, &modules->index) < 0)
		return NULL;
	return kernel_modules_path((char *)modules->index.items, folder, file_name);
}

uint32_t kernel_modules_binary(struct kernel_modules *modules, const struct lookup *lookup,
			       const char *name)
{
	uint32_t binary = map_get(&modules->binaries, code_string(lookup->code, name));
	auto_free char *notes = NULL, *file_name = NULL;
	struct build_id id;

	if (binary || !lookup->options->live || *name != '[')
		return binary == NO_BUILD_ID ? 0 : binary;
	notes = alloc_printf("/sys/module/%.*s/notes/.note.gnu.build-id",
			     (int)strcspn(name + 1, "]"), name + 1);
	id = kernel_notes_build_id(notes);
	if (!id.size) {
		map_set(&modules->binaries, code_string(lookup->code, name), NO_BUILD_ID);
		return 0;
	}
	file_name = bare_file_name(name);
	return add_module(modules, lookup->code, name,
			  installed_path(modules, file_name) ?: take_pointer(&file_name), &id);
}

static void find_functions(const struct image *image, const char *name, elf_symbol_vec *out)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(section_of_type(image->elf, SHT_SYMTAB, &header), NULL);
	GElf_Sym symbol;

	out->count = 0;
	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		const char *found = elf_strptr(image->elf, header.sh_link, symbol.st_name);

		if (found && !strcmp(found, name) && symbol.st_shndx != SHN_UNDEF &&
		    GELF_ST_TYPE(symbol.st_info) != STT_OBJECT)
			vec_push(out, symbol);
	}
}

/* Static namesakes are told apart by their distance from a function that has none. 0 if unknown. */
static uint64_t find_start(const struct code *code, const struct symbol *symbol,
			   const struct image *image)
{
	auto_vec elf_symbol_vec namesakes = { 0 }, others = { 0 };

	find_functions(image, code_text(code, symbol->name), &namesakes);
	if (namesakes.count <= 1)
		return namesakes.count ? relocated_address(namesakes.items) : 0;
	vec_for_each(other, &code->symbols) {
		if (other->binary != symbol->binary || other->start == SYMBOL_START_UNKNOWN)
			continue;
		find_functions(image, code_text(code, other->name), &others);
		vec_for_each(namesake, &namesakes) {
			if (others.count == 1 &&
			    relocated_address(namesake) - relocated_address(others.items) ==
				    symbol->start - other->start)
				return relocated_address(namesake);
		}
	}
	return 0;
}

bool kernel_modules_place(struct kernel_modules *modules, const struct code *code, uint32_t symbol,
			  const struct image *image, uint64_t *address)
{
	const struct symbol *function = &code->symbols.items[symbol];
	uint32_t place = map_number(&modules->places, symbol) - 1;

	if (place == modules->addresses.count)
		vec_push(&modules->addresses, find_start(code, function, image));
	*address += modules->addresses.items[place] - function->start;
	return modules->addresses.items[place];
}

void kernel_modules_fini(struct kernel_modules *modules)
{
	map_fini(&modules->binaries);
	map_fini(&modules->places);
	vec_fini(&modules->addresses);
	vec_fini(&modules->index);
}
