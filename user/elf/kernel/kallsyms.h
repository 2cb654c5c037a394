/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_KERNEL_KALLSYMS_H
#define ELF_KERNEL_KALLSYMS_H

/*
 * A listing in the form of /proc/kallsyms. Of its 100,000 lines a profile needs a few hundred, so
 * only the addresses are parsed up front.
 */

#include "util/bytes.h"
#include "util/vec.h"

struct kallsyms_line {
	uint64_t address;
	const uint8_t *rest;
};

/* A zeroed one is empty, as is one whose addresses are hidden. */
struct kallsyms {
	vec_of(struct kallsyms_line) lines;
	byte_vec text;
};

/* The texts are borrowed from the listing. */
struct kallsyms_symbol {
	uint64_t address;
	char type;
	struct bytes name;
	struct bytes module; /* "[name]", or empty */
};

/* Replace @out with the listing at @path. */
void kallsyms_read(const char *path, struct kallsyms *out);
void kallsyms_fini(struct kallsyms *kallsyms);

/* The function that holds @address. */
bool kallsyms_find(const struct kallsyms *kallsyms, uint64_t address, struct kallsyms_symbol *out);

/* The address of the core kernel's symbol @name, or 0. */
uint64_t kallsyms_address_of(const struct kallsyms *kallsyms, const char *name);

static inline bool bytes_spell(struct bytes bytes, const char *text)
{
	return bytes.at && bytes_left(&bytes) == strlen(text) &&
	       !memcmp(bytes.at, text, strlen(text));
}

#endif
