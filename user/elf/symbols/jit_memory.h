/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_JIT_MEMORY_H
#define ELF_SYMBOLS_JIT_MEMORY_H

/*
 * Copies of generated code, read from running processes. They outlast their process, whose last
 * samples are unwound after it has gone.
 */

#include "elf/dwarf/cfi.h"
#include "util/map.h"
#include "util/vec.h"

/* Who was sampled, and when. */
struct moment {
	int32_t pid;
	uint32_t life; /* not 0; it changes when the pid is reused, and at exec */
	uint64_t time_ns;
};

/* The addresses from @start to @end, of which only that of @address is essential. */
struct code_span {
	uint64_t start;
	uint64_t address;
	uint64_t end;
};

/* A zeroed one is empty. */
struct jit_memory {
	vec_of(struct jit_page *) pages;
	struct map page_numbers;
	byte_vec joined;
	struct moment seen; /* when a pid was last found to be the sampled process's */
};

void jit_memory_fini(struct jit_memory *memory);

/*
 * The code of @span, which is a few pages at most, as it was at some time since @moment; or before
 * it, if the process can no longer be read. @text is valid until the next call.
 */
bool jit_memory_read(struct jit_memory *memory, const struct moment *moment,
		     const struct code_span *span, struct segment *text);

/* Whether the copy of @address was made since @moment. */
bool jit_memory_is_fresh(const struct jit_memory *memory, const struct moment *moment,
			 uint64_t address);

#endif
