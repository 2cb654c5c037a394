/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_LOCATE_BINARIES_H
#define ELF_LOCATE_BINARIES_H

/* Decides which binary a mapping is of, and holds each binary's file and debug file once found. */

#include "elf/locate/search.h"

/* While recording, this many mapped files are held before their first sample, in case they go. */
#define MAX_PINNED 4096

struct binaries;

/* @lookup must outlive it. */
struct binaries *binaries_new(const struct lookup *lookup);
void binaries_free(struct binaries *binaries);

/* The binary for a file or vDSO that @pid maps. 0 for a memfd that holds no ELF file. */
uint32_t binaries_identify(struct binaries *binaries, int32_t pid, const struct mapping *map);

/* A binary's own file and its separate debug file, or NULL. Each @reach is searched only once. */
const struct image *binaries_image(struct binaries *binaries, uint32_t binary, enum reach reach);
const struct image *binaries_debug(struct binaries *binaries, uint32_t binary, enum reach reach);

/* Whichever of the two has the DWARF, or NULL. */
const struct image *binaries_dwarf(struct binaries *binaries, uint32_t binary);

/* Turn *@address from an offset in @binary's file into a link-time address, if that is known. */
bool binaries_link_address(struct binaries *binaries, uint32_t binary, uint64_t *address);

/* Whether a search took the --binary file to be meant for some binary. */
bool binaries_tried_given(const struct binaries *binaries);

#endif
