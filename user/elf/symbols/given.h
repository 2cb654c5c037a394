/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_GIVEN_H
#define ELF_SYMBOLS_GIVEN_H

/* The file that --binary names, as it applies to frames that no mapping ties to a file. */

#include "elf/locate/macho.h"
#include "elf/symbols/external.h"

/* Which file a frame is in, and where. */
struct file_address {
	uint32_t binary;
	uint64_t address; /* link-time, and for a return address one byte earlier */
	struct external *external; /* these two only for a Mach-O file */
	const struct program_text *text;
};

struct given;

/* NULL, with @err set, unless the option names an ELF or Mach-O file or a dSYM folder. */
struct given *given_open(const struct lookup *lookup, struct error *err);

/* Takes NULL. */
void given_free(struct given *given);

/* Whether @map, of @binary, is a memfd that the file may have been unpacked into, as by UPX 5. */
bool given_fits_memfd(const struct given *given, const struct mapping *map, uint32_t binary);

/*
 * Take note of a MAP, which has its binary, in case the file was unpacked there. While recording the
 * memory can prove that. Then this returns true, with @event rewritten as a mapping of the file.
 */
bool given_claim(struct given *given, struct event *event);

/* For a frame in foreign or anonymous code, or in no binary. False if it is not in this file. */
bool given_place(struct given *given, const struct frame *frame, struct file_address *out);

/* Warn, with the likely reason, if no frame was in it. */
void given_explain_unused(const struct given *given);

#endif
