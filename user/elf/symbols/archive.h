/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_ARCHIVE_H
#define ELF_SYMBOLS_ARCHIVE_H

/* Copies what it takes to name a binary's code into a folder that --debug-dir can read. */

#include "elf/symbols/files.h"

/* What the archive has for one binary. */
struct archived {
	bool binary;
	bool debug; /* a separate file, or DWARF in the binary itself */
	bool listing; /* kallsyms, or a JIT map */
	uint64_t bytes;
};

/* A file that cannot be found is no failure; one that cannot be written is. */
int archive_binary(struct elf_files *files, uint32_t binary, const char *folder,
		   struct archived *out, struct error *err);

#endif
