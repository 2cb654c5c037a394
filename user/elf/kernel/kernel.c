// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/kernel/kernel.h"

#include "elf/kernel/kallsyms.h"
#include "elf/kernel/modules.h"
#include "util/alloc.h"
#include "util/bytes.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/scope.h"

#define CORE_PREFIX "[kernel.kallsyms]"
#define RUNNING_KALLSYMS "/proc/kallsyms"
#define RUNNING_NOTES "/sys/kernel/notes"
#define NAME_GONE_MODULE "[module]"
#define MAX_NAME_SIZE 1024
#define REREAD_AFTER_NS (5 * NS_PER_SECOND)

/* KASLR moves the kernel by a multiple of this, at the least. */
#define KERNEL_ALIGNMENT 0x10000

struct kernel_listing {
	char *path; /* in an import, once it has proved of use */
	struct kallsyms kallsyms;
	uint64_t slide; /* from its addresses to the input's */
};

struct kernel_names {
	const struct lookup *lookup;
	uint32_t binary;

	/* From an import's mappings. */
	char *reference; /* a symbol whose run-time address is known, which undoes KASLR */
	uint64_t reference_address;
	struct ranges modules;

	struct kernel_modules files;

	struct ranges programs; /* BPF code as of the latest event; named "" once it has gone */
	struct ranges unloaded; /* addresses that a module has freed */
	struct ranges reloaded; /* the functions that have been found there since */
	struct ranges asked; /* those that the device has named, since each call is slow */

	struct kernel_listing listing;
	uint64_t read_at_ns;
	bool device_refused;
	struct range *answer;

	/* How far KASLR moved the kernel from its vmlinux's addresses. */
	bool has_slide;
	uint64_t slide;
	size_t symbols_tried;
};

/* From "/lib/modules/.../kvm-amd.ko.xz" or "[kvm_amd]" to the latter, as kallsyms has it. */
static void add_module(struct kernel_names *names, const char *path, const struct mapping *map)
{
	const char *base = file_base_name(path) + (*path == '[');
	auto_free char *name = alloc_printf("[%.*s]", (int)strcspn(base, ".]"), base);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	ranges_set(&names->modules, map->start, map->end, name, strlen(name));
	kernel_modules_note(&names->files, names->lookup->code, name, map);
}

uint32_t kernel_binary(struct kernel_names *names, const struct mapping *map)
{
	struct code *code = names->lookup->code;
	const char *path = map && map->path ? map->path : "";
	struct binary kernel = { .kind = BINARY_KERNEL };

	if (!strncmp(path, CORE_PREFIX, strlen(CORE_PREFIX))) {
		path += strlen(CORE_PREFIX);
		free(names->reference);
		names->reference = alloc_string(*path ? path : "_text");
		names->reference_address = map->file_offset;
		if (map->build_id)
			kernel.build_id = *map->build_id;
	} else if (*path) {
		add_module(names, path, map);
	}
	if (!names->binary) {
		if (!kernel.build_id.size && lookup_is_this_kernel(names->lookup))
			kernel.build_id = kernel_notes_build_id(RUNNING_NOTES);
		kernel.path = code_string(code, NAME_KERNEL);
		names->binary = code_binary(code, &kernel);
	} else if (kernel.build_id.size) {
		code->binaries.items[names->binary].build_id = kernel.build_id;
	}
	return names->binary;
}

void kernel_note_program(struct kernel_names *names, const struct mapping *map)
{
	ranges_set(&names->programs, map->start, map->end, map->path, strlen(map->path));
}

void kernel_note_unload(struct kernel_names *names, const struct mapping *map)
{
	ranges_merge(&names->unloaded, map->start, map->end, "", 0);
	ranges_set(&names->reloaded, map->start, map->end, "", 0);
	map_clear(&names->files.binaries); /* another build may take its name */
}

static void listing_discard(struct kernel_listing *listing)
{
	free(listing->path);
	kallsyms_fini(&listing->kallsyms);
}

struct kernel_names *kernel_names_new(const struct lookup *lookup)
{
	return alloc_copy(&(struct kernel_names){ .lookup = lookup }, sizeof(struct kernel_names));
}

void kernel_names_free(struct kernel_names *names)
{
	free(names->reference);
	free(names->answer);
	ranges_fini(&names->modules);
	kernel_modules_fini(&names->files);
	ranges_fini(&names->programs);
	ranges_fini(&names->unloaded);
	ranges_fini(&names->reloaded);
	ranges_fini(&names->asked);
	listing_discard(&names->listing);
	free(names);
}

static const struct range *answer(struct kernel_names *names, uint64_t start, uint64_t end,
				  const void *name, size_t length)
{
	free(names->answer);
	names->answer = range_new(start, end, name, MIN(length, MAX_NAME_SIZE - 1));
	return names->answer;
}

static const struct range *answer_in_module(struct kernel_names *names, uint64_t start,
					    uint64_t end, struct bytes name, struct bytes module)
{
	auto_free char *text =
		alloc_printf("%.*s%s%.*s", (int)bytes_left(&name), (const char *)name.at,
			     bytes_left(&module) ? "\t" : "", (int)bytes_left(&module),
			     module.at ? (const char *)module.at : "");

	return answer(names, start, end, text, strlen(text));
}

uint32_t kernel_symbol(struct kernel_names *names, uint32_t binary, const struct range *found)
{
	struct code *code = names->lookup->code;
	const char *tab = strchrnul(found->name, '\t');
	struct symbol symbol = { .start = found->start };

	symbol.binary = *tab ? kernel_modules_binary(&names->files, names->lookup, tab + 1) : 0;
	symbol.binary = symbol.binary ?: binary;
	symbol.name = strings_intern_bytes(code->strings, found->name, tab - found->name);
	return code_symbol(code, &symbol);
}

bool kernel_module_address(struct kernel_names *names, uint32_t symbol, const struct image *module,
			   uint64_t *address)
{
	return kernel_modules_place(&names->files, names->lookup->code, symbol, module, address);
}

/* The module answers "name+0x12/0x80 [module]", or with the bare address. */
static const struct range *ask_device(struct kernel_names *names, uint64_t address,
				      uint64_t time_ns)
{
	const struct kernel_namer *namer = &names->lookup->options->kernel_namer;
	char text[MAX_NAME_SIZE], *plus, *slash, *module;
	uint64_t start, size;

	names->device_refused =
		!namer->name || !namer->name(namer->argument, address, time_ns, text, sizeof(text));
	plus = names->device_refused ? NULL : strchr(text, '+');
	if (!plus)
		return NULL;
	start = address - strtoull(plus + 1, &slash, 16);
	size = *slash ? strtoull(slash + 1, NULL, 16) : 0;
	module = strchrnul(plus, '[');
	return answer_in_module(names, start, MAX(address + 1, start + size),
				bytes_over(text, plus - text), bytes_over(module, strlen(module)));
}

const struct range *kernel_names_ask(struct kernel_names *names, uint64_t address)
{
	if (names->device_refused || !ask_device(names, address, 0))
		return NULL;
	*strchrnul(names->answer->name, '\t') = '\0';
	return names->answer;
}

const struct range *kernel_names_find_at(struct kernel_names *names, uint64_t address,
					 uint64_t time_ns)
{
	const struct range *found = ranges_find(&names->programs, address);

	if ((found && *found->name) || !names->lookup->options->live ||
	    !ranges_find(&names->unloaded, address))
		return found;
	found = ranges_find(&names->reloaded, address);
	if (found && *found->name)
		return found;
	found = ask_device(names, address, time_ns) ?:
			answer(names, address, address + 1, NAME_GONE_MODULE,
			       strlen(NAME_GONE_MODULE));
	ranges_set(&names->reloaded, found->start, found->end, found->name, strlen(found->name));
	return found;
}

static bool find_while_recording(struct kernel_names *names, uint64_t address,
				 struct kallsyms_symbol *out)
{
	struct kallsyms *kallsyms = &names->listing.kallsyms;

	if (kallsyms_find(kallsyms, address, out))
		return true;
	/* Modules and BPF programs come and go. */
	if (names->read_at_ns &&
	    (!kallsyms->lines.count || clock_monotonic_ns() - names->read_at_ns < REREAD_AFTER_NS))
		return false;
	kallsyms_read(RUNNING_KALLSYMS, kallsyms);
	names->read_at_ns = clock_monotonic_ns();
	if (!kallsyms->lines.count)
		warnings_add(
			names->lookup->warnings,
			"kernel functions have no names, because kernel.kptr_restrict hides their addresses; record as root or with CAP_SYSLOG");
	return kallsyms_find(kallsyms, address, out);
}

static bool read_listing(const struct kernel_names *names, const char *path,
			 struct kernel_listing *out)
{
	uint64_t listed;

	kallsyms_read(path, &out->kallsyms);
	listed = kallsyms_address_of(&out->kallsyms, names->reference);
	if (!listed) {
		kallsyms_fini(&out->kallsyms);
		return false;
	}
	out->path = alloc_string(path);
	out->slide = names->reference_address - listed;
	return true;
}

static void try_cached_listing(struct kernel_names *names, const char *folder,
			       const struct build_id *id)
{
	static const char *const suffixes[] = { "/kallsyms", "" };

	for (size_t i = 0; folder && !names->listing.path && i < ARRAY_SIZE(suffixes); i++) {
		auto_free char *path = build_id_path(folder, id, suffixes[i]);

		read_listing(names, path, &names->listing);
	}
}

/* A saved listing is quicker to read, but the running kernel's has the modules that are loaded now. */
static void choose_listing(struct kernel_names *names, const struct build_id *id)
{
	struct kernel_listing *listing = &names->listing, fresh = { 0 };
	struct build_id running = kernel_notes_build_id(RUNNING_NOTES);
	auto_free char *cache = perf_cache_folder();

	vec_for_each(folder, &names->lookup->options->debug_dirs)
		try_cached_listing(names, *folder, id);
	try_cached_listing(names, cache, id);
	if ((listing->path && !names->modules.tree) || !build_id_matches(&running, id))
		return;
	if (read_listing(names, RUNNING_KALLSYMS, &fresh) && (!listing->path || !fresh.slide)) {
		listing_discard(listing);
		*listing = fresh;
		return;
	}
	listing_discard(&fresh);
	if (!listing->path)
		warnings_add(
			names->lookup->warnings,
			"kernel functions have no names, because kernel.kptr_restrict hides their addresses; report as root, or give --vmlinux");
}

const char *kernel_names_listing(struct kernel_names *names, uint32_t binary)
{
	const struct build_id *id = &names->lookup->code->binaries.items[binary].build_id;

	if (!names->read_at_ns && names->reference_address && id->size) {
		choose_listing(names, id);
		names->read_at_ns = clock_monotonic_ns();
	}
	return names->listing.path;
}

static bool find_in_import(struct kernel_names *names, uint32_t binary, uint64_t address,
			   struct kallsyms_symbol *out)
{
	const struct range *module = ranges_find(&names->modules, address);
	const struct kernel_listing *listing = &names->listing;

	if (!kernel_names_listing(names, binary) ||
	    !kallsyms_find(&listing->kallsyms, address - listing->slide, out))
		return false;
	if (!bytes_left(&out->module))
		return !module;
	/* A module moves when it is loaded again, and what was there may be another's now. */
	return !listing->slide && module && bytes_spell(out->module, module->name);
}

/* For an address that has had no other code, as far as we have been told. */
static const struct range *ask_device_once(struct kernel_names *names, uint64_t address)
{
	const struct range *found = ranges_find(&names->asked, address);

	if (!found && (found = ask_device(names, address, 0)))
		ranges_set(&names->asked, found->start, found->end, found->name,
			   strlen(found->name));
	return found;
}

const struct range *kernel_names_find(struct kernel_names *names, uint32_t binary, uint64_t address)
{
	const struct range *found = ranges_find(&names->programs, address);
	bool live = names->lookup->options->live;
	struct kallsyms_symbol symbol;

	/* Frames in BPF code are named as they are sampled, so this program came after the sample. */
	if (found && *found->name)
		return NULL;
	if (live && !names->device_refused) {
		found = found || ranges_find(&names->unloaded, address) ?
				ask_device(names, address, 0) :
				ask_device_once(names, address);
		if (!names->device_refused)
			return found;
	}
	if (live ? !find_while_recording(names, address, &symbol) :
		   !find_in_import(names, binary, address, &symbol))
		return NULL;
	return answer_in_module(names, symbol.address + names->listing.slide, address + 1,
				symbol.name, symbol.module);
}

/* The address of the code called @name, or 0 unless there is just one. */
static uint64_t linked_address(const struct image *image, const char *name)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(section_of_type(image->elf, SHT_SYMTAB, &header), NULL);
	uint64_t address = 0;
	GElf_Sym symbol;

	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		const char *found = elf_strptr(image->elf, header.sh_link, symbol.st_name);

		if (!found || strcmp(found, name) != 0 ||
		    GELF_ST_TYPE(symbol.st_info) == STT_OBJECT)
			continue;
		if (address && address != symbol.st_value)
			return 0;
		address = symbol.st_value;
	}
	return address;
}

static bool find_slide(struct kernel_names *names, uint32_t binary, const struct image *vmlinux)
{
	const struct lookup_options *options = names->lookup->options;
	const struct code *code = names->lookup->code;
	uint64_t linked;

	names->slide = options->slide;
	if (options->has_slide && !options->binary)
		return true;
	if (names->reference_address && !names->symbols_tried &&
	    (linked = linked_address(vmlinux, names->reference))) {
		names->slide = names->reference_address - linked;
		return true;
	}
	/* Any function that the recording names shows how far the kernel had moved. */
	for (; names->symbols_tried < code->symbols.count; names->symbols_tried++) {
		const struct symbol *symbol = &code->symbols.items[names->symbols_tried];

		if (symbol->binary != binary || symbol->synthetic ||
		    symbol->start == SYMBOL_START_UNKNOWN)
			continue;
		linked = linked_address(vmlinux, code_text(code, symbol->name));
		names->slide = symbol->start - linked;
		if (linked && names->slide % KERNEL_ALIGNMENT == 0)
			return true;
	}
	return false;
}

bool kernel_link_address(struct kernel_names *names, uint32_t binary, const struct image *vmlinux,
			 uint64_t *address)
{
	if (!names->has_slide)
		names->has_slide = find_slide(names, binary, vmlinux);
	*address -= names->slide;
	return names->has_slide;
}
