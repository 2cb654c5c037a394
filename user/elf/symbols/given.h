/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_GIVEN_H
#define ELF_SYMBOLS_GIVEN_H

/* The file that --binary names, as it applies to frames that no mapping ties to a file. */

#include "elf/symbols/placement.h"
#include "elf/symbols/symbolizer.h"

/* NULL, with @err set, unless @path is an ELF or Mach-O file or a dSYM folder. */
struct given *given_open(const char *path, struct error *err);

/* Takes NULL. */
void given_free(struct given *given);

/* For a frame in foreign or anonymous code, or in no binary. */
bool given_place(struct elf_files *files, const struct frame *frame, struct place *out);

/* The Mach-O code from @address, which given_place() gave. False for a dSYM, which has none. */
bool given_code(const struct given *given, uint64_t address, struct machine_code *out);

#endif
