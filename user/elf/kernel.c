// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/kernel.h"

#include <sys/ioctl.h>
#include <sys/utsname.h>

#include "elf/kallsyms.h"
#include "elf/search.h"
#include "pmcsample.h"
#include "util/alloc.h"
#include "util/bytes.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/scope.h"

#define CORE_PREFIX "[kernel.kallsyms]"
#define RUNNING_KALLSYMS "/proc/kallsyms"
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
	if (*path == '/' || *path == '[')
		add_module(names, path, map);
	else if (*path)
		ranges_set(&names->programs, map->start, map->end, path, strlen(path));
	return false;
}

void kernel_names_fini(struct kernel_names *names)
{
	free(names->reference);
	ranges_fini(&names->modules);
	ranges_fini(&names->programs);
	symtab_fini(&names->kallsyms);
}

/* The module answers "name+0x12/0x80 [module]", or with the bare address. */
static bool ask_device(struct kernel_names *names, int fd, uint64_t address,
		       struct kernel_symbol *out)
{
	struct pmcsample_name request = { .address = address };
	char *plus;

	names->device_refused = fd <= 0 || ioctl(fd, PMCSAMPLE_NAME_ADDRESS, &request) < 0;
	snprintf(names->text, sizeof(names->text), "%.*s", (int)sizeof(request.text), request.text);
	plus = strchr(names->text, '+');
	if (!plus)
		return false;
	*plus = '\0';
	out->name = names->text;
	out->start = address - strtoull(plus + 1, NULL, 16);
	return true;
}

static const struct symtab_entry *find_while_recording(struct elf_files *files, uint64_t address)
{
	struct kernel_names *names = &files->kernel_names;
	const struct symtab_entry *entry = symtab_find(&names->kallsyms, address);

	/* Modules and BPF programs come and go. */
	if (entry ||
	    (names->read_at_ns && (!names->kallsyms.entries.count ||
				   clock_monotonic_ns() - names->read_at_ns < REREAD_AFTER_NS)))
		return entry;
	kallsyms_read(RUNNING_KALLSYMS, NULL, &names->kallsyms);
	names->read_at_ns = clock_monotonic_ns();
	if (!names->kallsyms.entries.count)
		catalog_warn(
			files->catalog,
			"kernel functions have no names, because kernel.kptr_restrict hides their addresses; record as root or with CAP_SYSLOG");
	return symtab_find(&names->kallsyms, address);
}

static bool read_listing(struct kernel_names *names, const char *path)
{
	uint64_t listed = kallsyms_read(path, names->reference, &names->kallsyms);

	if (!listed)
		symtab_fini(&names->kallsyms);
	names->slide = names->reference_address - listed;
	return listed;
}

static bool read_cached_listing(struct kernel_names *names, const char *folder,
				const struct build_id *id)
{
	auto_free char *path = folder ? build_id_path(folder, id, "/kallsyms") : NULL;
	auto_free char *old_path = folder ? build_id_path(folder, id, "") : NULL;

	return folder && (read_listing(names, path) || read_listing(names, old_path));
}

/* A saved listing is quicker to read than the kernel's. It will do if it is of the same boot. */
static void read_listing_for_import(struct elf_files *files, const struct build_id *id)
{
	struct kernel_names *names = &files->kernel_names;
	struct build_id running = kernel_running_build_id();
	auto_free char *cache = perf_cache_folder();
	bool cached = false;

	vec_for_each(folder, &files->options->debug_dirs)
		cached = cached || read_cached_listing(names, *folder, id);
	cached = cached || read_cached_listing(names, cache, id);
	if ((cached && !names->slide && !names->modules.tree) || !build_id_matches(&running, id))
		return;
	struct kernel_names fresh = { .reference = names->reference,
				      .reference_address = names->reference_address };

	if (read_listing(&fresh, RUNNING_KALLSYMS) && (!cached || !fresh.slide)) {
		symtab_fini(&names->kallsyms);
		names->kallsyms = fresh.kallsyms;
		names->slide = fresh.slide;
		return;
	}
	symtab_fini(&fresh.kallsyms);
	if (!cached)
		catalog_warn(
			files->catalog,
			"kernel functions have no names, because kernel.kptr_restrict hides their addresses; report as root, or give --vmlinux");
}

static const struct symtab_entry *find_in_import(struct elf_files *files, uint32_t binary,
						 uint64_t address)
{
	const struct build_id *id = &files->catalog->code.binaries.items[binary].build_id;
	struct kernel_names *names = &files->kernel_names;
	const struct range *module = ranges_find(&names->modules, address);
	const struct symtab_entry *entry;

	if (!names->read_at_ns && names->reference_address && id->size) {
		read_listing_for_import(files, id);
		names->read_at_ns = clock_monotonic_ns();
	}
	entry = symtab_find(&names->kallsyms, address - names->slide);
	if (!entry || !entry->file)
		return module ? NULL : entry;
	/* A module moves when it is loaded again, and what was there may be another's now. */
	return !names->slide && module && !strcmp(module->name, entry->file) ? entry : NULL;
}

bool kernel_names_find(struct elf_files *files, uint32_t binary, uint64_t address,
		       struct kernel_symbol *out)
{
	struct kernel_names *names = &files->kernel_names;
	const struct range *program = ranges_find(&names->programs, address);
	const struct symtab_entry *entry;

	if (program) {
		*out = (struct kernel_symbol){ program->name, program->start };
		return true;
	}
	if (files->options->live && !names->device_refused) {
		bool found = ask_device(names, files->options->device_fd, address, out);

		if (!names->device_refused)
			return found;
	}
	entry = files->options->live ? find_while_recording(files, address) :
				       find_in_import(files, binary, address);
	if (entry)
		*out = (struct kernel_symbol){ entry->name, entry->start + names->slide };
	return entry;
}
