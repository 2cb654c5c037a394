/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_GO_MODULE_H
#define ELF_GO_MODULE_H

/*
 * Finds the description of itself that a Go program keeps for its runtime, which stripping leaves
 * in place. Not every linker gives it a section, so it is known by its contents: a table with a
 * magic number, and the runtime's "module data", which points to that table.
 */

#include "util/bytes.h"

struct Elf;

/* Go 1.18 and 1.20 changed the table. Earlier ones are not read. */
#define GO_1_18_MAGIC 0xfffffff0
#define GO_1_20_MAGIC 0xfffffff1

/* Releases add fields to the module data, so its pointer to function data is one of a few words. */
#define GO_DATA_GUESSES 6

/* The bytes run to the end of their segment, and are empty if there is none. */
struct go_module {
	struct bytes table;
	uint64_t text; /* the link-time address from which the table counts */
	uint64_t end; /* of the last function */
	struct bytes function_data[GO_DATA_GUESSES];
	uint64_t function_data_addresses[GO_DATA_GUESSES];
};

/* Whether Go's linker made its sections in @elf, whatever the release. */
bool go_has_sections(struct Elf *elf);

/* False unless @elf is a 64-bit, little-endian Go program or library. @out borrows from it. */
bool go_module_find(struct Elf *elf, struct go_module *out);

#endif
