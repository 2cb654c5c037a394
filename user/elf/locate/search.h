/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_LOCATE_SEARCH_H
#define ELF_LOCATE_SEARCH_H

/*
 * Where files are looked for. Each function returns a file for the caller to free, or NULL.
 * A file of another build is never returned, and earns its binary one warning.
 */

#include "elf/locate/binaries.h"

/* These look only at that @reach, not also nearer. */
struct image *search_binary(struct elf_files *files, struct binary_files *of, enum reach reach);
struct image *search_debug(struct elf_files *files, struct binary_files *of, enum reach reach);

/* The file that dwz made for what @dwarf shares with others, if it names one. */
struct image *search_supplement(struct elf_files *files, const struct image *dwarf);

/* What @dwarf says about that file. Returns its path, or NULL when it needs none. */
const char *supplement_link(const struct image *dwarf, struct build_id *id);

/* The warning that @path is of another build, to be freed. @noun says what the ids are. */
char *describe_mismatch(const char *path, const char *noun, const struct build_id *actual,
			const struct build_id *wanted);

/* The folder of perf's build-id cache, to be freed; or NULL. */
char *perf_cache_folder(void);

/* FOLDER/.build-id/12/3456SUFFIX, to be freed. @id must not be empty. */
char *build_id_path(const char *folder, const struct build_id *id, const char *suffix);

#endif
