/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_LOCATE_ABC_H
#define ELF_LOCATE_ABC_H

/* As much of an .abc file, ArkCompiler's bytecode, as it takes to name a method by its offset. */

#include "model/event.h"
#include "util/vec.h"

#define MAX_ABC_SIZE ((size_t)256 << 20)
#define MAX_ABC_REGIONS 4096
#define MAX_ABC_STRING 4096 /* in UTF-16 units */

struct abc_file {
	char *path; /* where it was found */
	byte_vec contents;
	bool is_private; /* other users may not read it */
	bool is_intact; /* its contents have the checksum that its header gives */

	/* Private. */
	uint32_t region_count;
	uint32_t regions_at;
};

/*
 * Open @path if its header has the checksum @wanted. It is an .abc file, ARCHIVE!/ENTRY, or a zip
 * archive that has classes.abc. Else NULL, with the reason in @err: ENOENT if there is no such file.
 */
struct abc_file *abc_open(const char *path, const struct build_id *wanted, struct error *err);

/* The checksum that serves as the build id @id. */
uint32_t abc_checksum(const struct build_id *id);

/* Takes NULL. */
void abc_free(struct abc_file *file);

/* Whether @path starts as an .abc file or a zip archive does. */
bool abc_may_be_in(const char *path);

/* "Class::method" in UTF-8, to be freed; or NULL when what is at @offset cannot be a method. */
char *abc_method_name(const struct abc_file *file, uint64_t offset);

#endif
