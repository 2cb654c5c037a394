/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_KERNEL_MODULES_H
#define ELF_KERNEL_MODULES_H

/*
 * A frame in a module belongs to the kernel's binary, but its symbol belongs to one for the module,
 * which has the .ko file's path and build id. The function's name then says where the frame is in
 * that file, so no load address is needed.
 */

#include "elf/locate/image.h"
#include "elf/locate/lookup.h"

/* A zeroed one is empty. */
struct kernel_modules {
	struct map binaries; /* by name, as a string id */
	struct map places; /* by symbol: an index of addresses, plus one */
	u64_vec addresses;
	byte_vec index; /* the running kernel's modules.dep */
};

/* The build id among the ELF notes in the file at @path, such as the kernel's; or an empty one. */
struct build_id kernel_notes_build_id(const char *path);

/* An import says that the module @name, as in "[kvm_amd]", is mapped by @map. */
void kernel_modules_note(struct kernel_modules *modules, struct code *code, const char *name,
			 const struct mapping *map);

/*
 * Where @index, the text of modules.dep in @folder, has the module whose @file_name has '_' for each
 * '-'; to be freed. Or NULL.
 */
char *kernel_modules_path(const char *index, const char *folder, const char *file_name);

/* The binary of the module @name, or 0 when its build id is not known. */
uint32_t kernel_modules_binary(struct kernel_modules *modules, const struct lookup *lookup,
			       const char *name);

/* Turn the run-time *@address in @symbol into one in the module's @image; see dwarf/relocate.h. */
bool kernel_modules_place(struct kernel_modules *modules, const struct code *code, uint32_t symbol,
			  const struct image *image, uint64_t *address);

void kernel_modules_fini(struct kernel_modules *modules);

#endif
