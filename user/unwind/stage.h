/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_STAGE_H
#define UNWIND_STAGE_H

/*
 * The stage that turns raw stacks into stack ids. It follows MAP, FORK, EXEC and EXIT to know each
 * process's mappings, gives each MAP its binary, and passes every event on. An event whose stack
 * has no raw part goes through unchanged.
 */

#include "elf/symbols/files.h"
#include "model/catalog.h"

struct unwinder;

/* All three must outlive it. The architecture is the catalog's at the time of each sample. */
struct unwinder *unwinder_new(struct catalog *catalog, struct elf_files *files, struct sink *next);
void unwinder_free(struct unwinder *unwinder);

struct sink *unwinder_sink(struct unwinder *unwinder);

#endif
