/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_DISASSEMBLER_H
#define ELF_SYMBOLS_DISASSEMBLER_H

/* Instructions as text, from Capstone if the build has it. */

#include "model/event.h"

struct disassembled {
	size_t size; /* at least 1 */
	char text[200];
	uint64_t target; /* of a direct call or jump; else 0 */
};

struct disassembler;

/* NULL, with @err saying why, when this build cannot disassemble for @arch. */
struct disassembler *disassembler_new(enum arch arch, struct error *err);

/* Takes NULL. */
void disassembler_free(struct disassembler *disassembler);

/* The first instruction in @code, which is not empty. One that is not known shows as data. */
void disassemble(struct disassembler *disassembler, const uint8_t *code, size_t size,
		 uint64_t address, struct disassembled *out);

#endif
