// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/abc_names.h"

#include <inttypes.h>

#include "elf/locate/search.h"
#include "util/alloc.h"
#include "util/scope.h"

struct abc_module {
	struct search_target target; /* of binary 0 before the search */
	struct abc_file *file;
	bool owns_file;
	bool has_stray_offset;
};

struct abc_names {
	const struct lookup *lookup;
	vec_of(struct abc_module) modules; /* by binary */
	struct map by_checksum; /* binaries whose file was found; many paths may name one */
};

struct abc_names *abc_names_new(const struct lookup *lookup)
{
	struct abc_names *names = alloc_one(struct abc_names);

	names->lookup = lookup;
	return names;
}

void abc_names_free(struct abc_names *names)
{
	vec_for_each(module, &names->modules)
		abc_free(module->owns_file ? module->file : NULL);
	vec_fini(&names->modules);
	map_fini(&names->by_checksum);
	free(names);
}

const struct abc_file *abc_names_file(struct abc_names *names, uint32_t binary)
{
	const struct lookup *lookup = names->lookup;
	const struct binary *entry = &lookup->code->binaries.items[binary];
	struct abc_module *module = vec_slot(&names->modules, binary);
	uint32_t checksum = abc_checksum(&entry->build_id);
	uint32_t twin = map_get(&names->by_checksum, checksum);

	if (module->target.binary)
		return module->file;
	module->target.binary = binary;
	if (twin)
		return module->file = names->modules.items[twin].file;
	module->file = search_abc(lookup, &module->target);
	module->owns_file = true;
	if (module->file)
		map_set(&names->by_checksum, checksum, binary);
	if (!module->file && !module->target.warned)
		warnings_add(
			lookup->warnings,
			"%s was not found, so its methods are shown as offsets; name its place with --substitute, --symfs, --debug-dir or --binary",
			code_text(lookup->code, entry->path));
	else if (module->file && !module->file->is_intact)
		warnings_add(
			lookup->warnings,
			"%s has the right checksum in its header, but its contents have changed since, so its names may be wrong; copy it again",
			module->file->path);
	return module->file;
}

uint32_t abc_names_symbol(struct abc_names *names, const struct frame *frame)
{
	const struct abc_file *file = abc_names_file(names, frame->binary);
	struct abc_module *module = &names->modules.items[frame->binary];
	auto_free char *name = file ? abc_method_name(file, frame->offset) : NULL;
	struct code *code = names->lookup->code;

	if (name)
		return code_symbol(code, &(struct symbol){ frame->binary, code_string(code, name),
							   .start = frame->offset });
	if (file && !module->has_stray_offset)
		warnings_add(names->lookup->warnings,
			     "%s has no method with a readable name at offset 0x%" PRIx64
			     "; such frames are shown as offsets",
			     file->path, frame->offset);
	module->has_stray_offset = true;
	return 0;
}

void abc_names_explain_unused(const struct abc_names *names)
{
	if (!vec_any(module, &names->modules, module->target.tried_given))
		warnings_add(
			names->lookup->warnings,
			"%s is not used: no frame is in a module of that name or checksum; 'pmccollect modules' lists them",
			names->lookup->options->binary);
}
