/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_ABC_NAMES_H
#define ELF_SYMBOLS_ABC_NAMES_H

/* Names the frames in binaries of kind BINARY_ABC, and holds their files once found. */

#include "elf/locate/abc.h"
#include "elf/locate/lookup.h"

struct abc_names;

/* @lookup must outlive it. */
struct abc_names *abc_names_new(const struct lookup *lookup);
void abc_names_free(struct abc_names *names);

/* The file of @binary; or NULL, with a warning. Only the first call searches. */
const struct abc_file *abc_names_file(struct abc_names *names, uint32_t binary);

/* The symbol of @frame's method, or 0. */
uint32_t abc_names_symbol(struct abc_names *names, const struct frame *frame);

/* For a --binary that is an .abc file or an archive: warn if no search had a use for it. */
void abc_names_explain_unused(const struct abc_names *names);

#endif
