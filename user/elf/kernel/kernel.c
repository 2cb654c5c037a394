// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/kernel/kernel.h"

#include <sys/utsname.h>

#include "elf/locate/search.h"
#include "util/alloc.h"
#include "util/bytes.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/scope.h"

#define CORE_PREFIX "[kernel.kallsyms]"
#define RUNNING_KALLSYMS "/proc/kallsyms"
#define NAME_GONE_MODULE "[module]"
#define MAX_NOTES_SIZE 65536
#define REREAD_AFTER_NS (5 * NS_PER_SECOND)

struct build_id kernel_running_build_id(void)
{
	auto_vec byte_vec contents = { 0 };
	struct build_id id = { 0 };
	struct bytes notes;

	if (file_read_all("/sys/kernel/notes", MAX_NOTES_SIZE, &contents) < 0)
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

bool kernel_is_running_release(const char *release)
{
	struct utsname names;

	return release && !uname(&names) && !strcmp(release, names.release);
}

/* From "/lib/modules/.../kvm-amd.ko.xz" or "[kvm_amd]" to the latter, as kallsyms has it. */
static void add_module(struct kernel_names *names, const char *path, const struct mapping *map)
{
	const char *base = file_base_name(path) + (*path == '[');
	auto_free char *name = alloc_printf("[%.*s]", (int)strcspn(base, ".]"), base);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	ranges_set(&names->modules, map->start, map->end, name, strlen(name));
}

bool kernel_names_add_mapping(struct kernel_names *names, const char *path,
			      const struct mapping *map)
{
	if (!strncmp(path, CORE_PREFIX, strlen(CORE_PREFIX))) {
		const char *reference = path + strlen(CORE_PREFIX);

		free(names->reference);
		names->reference = alloc_string(*reference ? reference : "_text");
		names->reference_address = map->file_offset;
		return true;
	}
	if (*path)
		add_module(names, path, map);
	return false;
}

static void listing_discard(struct kernel_listing *listing)
{
	free(listing->path);
	kallsyms_fini(&listing->kallsyms);
}

void kernel_names_fini(struct kernel_names *names)
{
	free(names->reference);
	ranges_fini(&names->modules);
	ranges_fini(&names->programs);
	ranges_fini(&names->reused);
	ranges_fini(&names->newcomers);
	listing_discard(&names->listing);
}

/* The module answers "name+0x12/0x80 [module]", or with the bare address. */
static bool ask_device(struct kernel_names *names, const struct kernel_namer *namer,
		       uint64_t address, uint64_t time_ns, struct kernel_symbol *out)
{
	char *plus, *slash;

	names->device_refused = !namer->name || !namer->name(namer->argument, address, time_ns,
							     names->text, sizeof(names->text));
	plus = names->device_refused ? NULL : strchr(names->text, '+');
	if (!plus)
		return false;
	*plus = '\0';
	out->name = names->text;
	out->start = address - strtoull(plus + 1, &slash, 16);
	out->end = MAX(address + 1, out->start + (*slash ? strtoull(slash + 1, NULL, 16) : 0));
	return true;
}

const struct range *kernel_names_find_at(struct elf_files *files, uint64_t address,
					 uint64_t time_ns)
{
	struct kernel_names *names = &files->kernel_names;
	const struct range *found = ranges_find(&names->programs, address);
	struct kernel_symbol symbol;

	if ((found && *found->name) || !files->options->live ||
	    !ranges_find(&names->reused, address))
		return found;
	found = ranges_find(&names->newcomers, address);
	if (found && *found->name)
		return found;
	if (!ask_device(names, &files->options->kernel_namer, address, time_ns, &symbol))
		symbol = (struct kernel_symbol){ NAME_GONE_MODULE, address, address + 1 };
	ranges_set(&names->newcomers, symbol.start, symbol.end, symbol.name, strlen(symbol.name));
	return ranges_find(&names->newcomers, address);
}

static bool find_while_recording(struct elf_files *files, uint64_t address,
				 struct kallsyms_symbol *out)
{
	struct kernel_names *names = &files->kernel_names;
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
			files->warnings,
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

/* A saved listing is quicker to read than the kernel's, but knows its modules less well. */
static void choose_listing(struct elf_files *files, const struct build_id *id)
{
	struct kernel_names *names = &files->kernel_names;
	struct kernel_listing *listing = &names->listing, fresh = { 0 };
	struct build_id running = kernel_running_build_id();
	auto_free char *cache = perf_cache_folder();

	vec_for_each(folder, &files->options->debug_dirs)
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
			files->warnings,
			"kernel functions have no names, because kernel.kptr_restrict hides their addresses; report as root, or give --vmlinux");
}

const char *kernel_names_listing(struct elf_files *files, uint32_t binary)
{
	const struct build_id *id = &files->code->binaries.items[binary].build_id;
	struct kernel_names *names = &files->kernel_names;

	if (!names->read_at_ns && names->reference_address && id->size) {
		choose_listing(files, id);
		names->read_at_ns = clock_monotonic_ns();
	}
	return names->listing.path;
}

static bool find_in_import(struct elf_files *files, uint32_t binary, uint64_t address,
			   struct kallsyms_symbol *out)
{
	const struct range *module = ranges_find(&files->kernel_names.modules, address);
	const struct kernel_listing *listing = &files->kernel_names.listing;

	if (!kernel_names_listing(files, binary) ||
	    !kallsyms_find(&listing->kallsyms, address - listing->slide, out))
		return false;
	if (!bytes_left(&out->module))
		return !module;
	/* A module moves when it is loaded again, and what was there may be another's now. */
	return !listing->slide && module && bytes_spell(out->module, module->name);
}

bool kernel_names_find(struct elf_files *files, uint32_t binary, uint64_t address,
		       struct kernel_symbol *out)
{
	struct kernel_names *names = &files->kernel_names;
	const struct range *program = ranges_find(&names->programs, address);
	struct kallsyms_symbol symbol;

	/* That came later: a frame in a program that was there at the time has its name already. */
	if (program && *program->name)
		return false;
	if (files->options->live && !names->device_refused) {
		bool found = ask_device(names, &files->options->kernel_namer, address, 0, out);

		if (!names->device_refused)
			return found;
	}
	if (files->options->live ? !find_while_recording(files, address, &symbol) :
				   !find_in_import(files, binary, address, &symbol))
		return false;
	snprintf(names->text, sizeof(names->text), "%.*s", (int)bytes_left(&symbol.name),
		 symbol.name.at);
	*out = (struct kernel_symbol){ .name = names->text,
				       .start = symbol.address + names->listing.slide };
	return true;
}
