/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_JIT_CODE_H
#define ELF_SYMBOLS_JIT_CODE_H

/*
 * What is known of generated code: names, lines, instructions and CFI. A process's anonymous memory
 * counts as one binary. The sources are its jitdump, its map, and while recording its memory.
 * Functions that take a moment must be called in the order of time.
 */

#include "elf/locate/lookup.h"
#include "elf/symbols/jit_memory.h"

struct jit_code;

struct jit_code *jit_code_new(const struct lookup *lookup);
void jit_code_free(struct jit_code *jit);

/* The binary of @pid. A new @life starts afresh; 0 leaves it as it is. */
uint32_t jit_code_binary(struct jit_code *jit, int32_t pid, uint32_t life);

/* Whether @map, though of the file @binary, holds generated code: a memfd, or a deleted file. */
bool jit_code_claims(struct jit_code *jit, int32_t pid, const struct mapping *map, uint32_t binary);

/* Take note of @map, which has its binary, if it announces a jitdump. */
void jit_code_note_map(struct jit_code *jit, const struct moment *moment,
		       const struct mapping *map);

/*
 * Give an anonymous @frame the symbol and line that its address had at @moment, and the binary of the
 * process that listed it. False if they are not known.
 */
bool jit_code_name_at(struct jit_code *jit, const struct moment *moment, struct frame *frame);

/* The same without a time: false also if the address has had several functions. */
bool jit_code_name(struct jit_code *jit, struct frame *frame);

/* The instructions around @span's address in @binary. Valid until the next call on @jit. */
bool jit_code_text(struct jit_code *jit, const struct moment *moment, uint32_t binary,
		   const struct code_span *span, struct segment *text);

/* The name and @start of the function at @address, or NULL. Valid until the next call on @jit. */
const char *jit_code_listed(struct jit_code *jit, const struct moment *moment, uint32_t binary,
			    uint64_t address, uint64_t *start);

/* The CFI row that a jitdump has for @address. */
bool jit_code_row(struct jit_code *jit, const struct moment *moment, uint32_t binary,
		  uint64_t address, struct cfi_row *row);

/* Add the paths of the map and the jitdump of @binary, where they were found, to @paths. */
void jit_code_sources(struct jit_code *jit, uint32_t binary, text_vec *paths);

/* Once every frame has been named: say how to get names for the processes that have none. */
void jit_code_explain_unnamed(struct jit_code *jit);

#endif
