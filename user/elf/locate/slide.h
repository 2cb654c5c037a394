/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_LOCATE_SLIDE_H
#define ELF_LOCATE_SLIDE_H

#include "elf/locate/macho.h"
#include "model/code.h"

/*
 * Work out where @text was loaded from the frames of @code that have only a run-time address.
 * The right slide puts each return address just after a call. False unless one slide fits best.
 */
bool slide_infer(const struct program_text *text, const struct code *code, uint64_t *slide);

#endif
