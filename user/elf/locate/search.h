/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_LOCATE_SEARCH_H
#define ELF_LOCATE_SEARCH_H

/*
 * Looks for a binary or its debug file, in the order that docs/names.md gives. Each search returns
 * a file for the caller to free, or NULL. A file of another build is refused with a warning.
 */

#include "elf/locate/abc.h"
#include "elf/locate/image.h"
#include "elf/locate/lookup.h"

/* The instance of a binary whose file was gone before a recording could identify it. */
#define INSTANCE_UNIDENTIFIED UINT32_MAX

/* How far a search goes. */
enum reach {
	REACH_NOWHERE,
	REACH_DISK,
	REACH_NETWORK
};

/* A binary to search for. The searches set the flags. */
struct search_target {
	uint32_t binary;
	uint64_t inode; /* of the file that was mapped, or 0 */
	bool warned; /* one warning a binary is enough */
	bool tried_given; /* the --binary file seemed to be meant for it */
};

/* These look only at that @reach, not also nearer. @binary is the target's file, or NULL. */
struct image *search_binary(const struct lookup *lookup, struct search_target *target,
			    enum reach reach);
struct image *search_debug(const struct lookup *lookup, struct search_target *target,
			   const struct image *binary, enum reach reach);

/* The file of a BINARY_ABC, from the same places on the disk, and from inside archives. */
struct abc_file *search_abc(const struct lookup *lookup, struct search_target *target);

/* Says whether a .dwp file has the split units of the right build. */
struct package_test {
	bool (*fits)(const void *argument, const struct image *package);
	const void *argument;
};

/* The package of @binary, whose @dwarf has only skeletons. */
struct image *search_package(const struct lookup *lookup, uint32_t binary,
			     const struct image *dwarf, const struct package_test *test);

/* Whether @binary is a kernel module; see kernel/modules.h. */
bool is_kernel_module(const struct code *code, uint32_t binary);

/* The supplement, to which dwz moved what @dwarf shares with other files, if it names one. */
struct image *search_supplement(const struct lookup *lookup, const struct image *dwarf);

/* The supplement's path and @id according to @dwarf, or NULL when it needs none. */
const char *supplement_link(const struct image *dwarf, struct build_id *id);

/* The warning that @path is of another build, to be freed. @noun says what the ids are. */
char *describe_mismatch(const char *path, const char *noun, const struct build_id *actual,
			const struct build_id *wanted);

#endif
