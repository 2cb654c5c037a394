/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_SYMTAB_H
#define ELF_SYMBOLS_SYMTAB_H

/* The functions of one binary by link-time address, gathered from all its symbol tables. */

#include "elf/locate/image.h"
#include "util/vec.h"

enum symtab_source {
	SYMTAB_FULL, /* has local functions too, so one symbol ends where the next begins */
	SYMTAB_PARTIAL
};

struct symtab_entry {
	uint64_t start;
	uint64_t end;
	const char *name; /* may end in a version, after an '@' */
	const char *file; /* of a static function, or NULL */
	uint32_t enclosing; /* private: 1 + the index of an earlier entry that goes on past start */
	uint8_t obscurity; /* private: of several aliases the lowest wins */
	bool sized; /* else the end is a guess */
	bool partial; /* from a table that leaves functions out */
	bool is_plt;
};

/* A zeroed one is empty. Add to it, sort it, and only then search it. */
struct symtab {
	vec_of(struct symtab_entry) entries;
	vec_of(struct symtab_entry) stubs; /* of the PLT */
	vec_of(char *) owned;
};

/*
 * Add @image's table of @type, SHT_SYMTAB or SHT_DYNSYM, and return whether it has one.
 * The names are borrowed from the image, unless it is fleeting.
 */
bool symtab_add(struct symtab *symtab, const struct image *image, GElf_Word type,
		enum symtab_source source);

/* Add the table that MiniDebugInfo keeps compressed in .gnu_debugdata. */
void symtab_add_minidebug(struct symtab *symtab, const struct image *image);

/* Add the PLT's stubs to a sorted table. One for an IFUNC takes its name from there. */
void symtab_add_plt(struct symtab *symtab, const struct image *image);

void symtab_sort(struct symtab *symtab);
void symtab_fini(struct symtab *symtab);

/* The innermost entry that holds @address, or NULL. */
const struct symtab_entry *symtab_find(const struct symtab *symtab, uint64_t address);

/* The only entry called @name, or NULL. Takes linear time. */
const struct symtab_entry *symtab_find_name(const struct symtab *symtab, const char *name);

#endif
