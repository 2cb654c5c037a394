/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_SYMTAB_H
#define ELF_SYMBOLS_SYMTAB_H

/* The functions of one binary by link-time address, gathered from all its symbol tables. */

#include "elf/locate/binaries.h"
#include "util/arena.h"
#include "util/guide.h"
#include "util/spans.h"

struct symtab_entry {
	uint64_t start;
	uint64_t end;
	const char *name; /* may end in a version, after an '@' */
	const char *file; /* of a static function, or NULL */
	uint32_t enclosing; /* private: 1 + the index of an earlier entry that goes on past start */
	uint8_t obscurity; /* private: ranks aliases, of which the lowest is shown */
	bool sized; /* else the end is a guess */
	bool partial; /* from a table that leaves functions out */
	bool is_plt : 1;
	bool is_weak : 1;
};

/* A zeroed one is empty. */
struct symtab {
	vec_of(struct symtab_entry) entries;
	vec_of(struct symtab_entry) others; /* that start where an entry does, by address */
	vec_of(struct symtab_entry) stubs; /* of the PLT */
	struct guide guide; /* to the entries */
	struct arena owned; /* the names that are not borrowed */
	bool is_final; /* loading it again would find no more */
	bool has_unread_go_table;
};

/* Fill the empty @symtab from the files of @binary, whose names it may borrow. False if none. */
bool symtab_load(struct symtab *symtab, struct binaries *binaries, uint32_t binary);
void symtab_fini(struct symtab *symtab);

/* Whether only programs that were linked against an older library use this name. */
bool symtab_is_old_version(const struct symtab_entry *entry);

/* The innermost entry that holds @address, or NULL. @same is narrowed to addresses with that answer. */
const struct symtab_entry *symtab_find(const struct symtab *symtab, uint64_t address,
				       struct address_span *same);

#endif
