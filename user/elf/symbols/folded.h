/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_FOLDED_H
#define ELF_SYMBOLS_FOLDED_H

/*
 * A linker or compiler may fold functions that have the same code into one copy. Nothing tells
 * which of them ran, so the copy's symbol is named after them all: "a [or b] [or c]".
 */

#include "util/strings.h"

/* The name for all of @names, which must not be empty; to be freed. */
char *folded_join(const text_vec *names);

bool folded_is_name(const char *name);

/* Add the readable name of each function that the symbol @name stands for. */
void folded_split(const char *name, struct strings *out);

/* Whether @name stands for several functions, one of which has the mangled name @symbol. */
bool folded_has_symbol(const char *name, const char *symbol);

/* Fill the empty @out with @names, borrowed, in alphabetical order. */
void folded_sort(const struct strings *names, text_vec *out);

/* The first few of the readable @names in alphabetical order, and the others' number; to be freed. */
char *folded_label(const struct strings *names);

/* Like demangle(), for a symbol's name that may stand for several. */
char *folded_demangle(const char *name);

#endif
