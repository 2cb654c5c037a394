/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_JIT_CODE_H
#define ELF_SYMBOLS_JIT_CODE_H

/* Keeps a JIT map for each process, whose anonymous memory counts as one binary. */

#include "elf/locate/lookup.h"
#include "elf/symbols/jit_map.h"

struct jit_code;

struct jit_code *jit_code_new(const struct lookup *lookup);
void jit_code_free(struct jit_code *jit);

/* The binary of @pid. A new @life starts a new map; 0 leaves it as it is. */
uint32_t jit_code_binary(struct jit_code *jit, int32_t pid, uint32_t life);

/* The up-to-date map of @binary; empty if there is none. */
struct jit_map *jit_code_map(struct jit_code *jit, uint32_t binary);

/* The code at @address of *@binary, in a sample of @own's process. Says whose map listed it. */
const struct range *jit_code_find_at(struct jit_code *jit, uint32_t own, uint64_t address,
				     uint64_t time_ns, uint32_t *binary);

#endif
