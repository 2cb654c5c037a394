/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_LOCATE_PROCESS_FILES_H
#define ELF_LOCATE_PROCESS_FILES_H

/* Gets hold of the files of running processes, wherever they are and whatever becomes of them. */

#include "elf/locate/binaries.h"

/* Make reading a mapped file that has been cut short give zeros, and not SIGBUS. */
void live_survive_truncation(void);

/*
 * The binary for @map, whose file @described names. Returns 0 for memory that only looks like a
 * file, such as a JIT compiler's memfd.
 */
uint32_t live_identify(struct elf_files *files, int32_t pid, const struct mapping *map,
		       struct binary *described);

/* Hand over the pinned file, as a private copy if it is small. NULL if there is none. */
struct image *live_take(struct elf_files *files, struct binary_files *of);

/* A copy of this process's vDSO, or NULL. */
struct image *live_vdso(void);

#endif
