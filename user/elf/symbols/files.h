/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_FILES_H
#define ELF_SYMBOLS_FILES_H

/*
 * user/elf turns addresses into names, source lines and unwinding rules. From the bottom up:
 * locate/ finds and opens binaries and their debug files; dwarf/ reads lines, inlined calls and
 * CFI from them; kernel/ names kernel addresses; and symbols/ puts these together.
 *
 * This is the side that follows an input's events. symbolizer.h then names the frames.
 */

#include "elf/locate/lookup.h"

struct Elf;
struct moment; /* who was sampled, and when: see jit_memory.h */

/* The sources of names. Each is opaque, and has a header of its own. */
struct elf_files {
	struct lookup lookup;
	struct binaries *binaries;
	struct kernel_names *kernel;
	struct jit_code *jit;
	struct abc_names *abc;
	struct given *given; /* --binary if it is machine code, or NULL */
	vec_of(struct symtab) symtabs; /* private */
	bool looked_up; /* some frame has been named */
};

/* The arguments must outlive it. NULL, with @err set, when an option names no file. */
struct elf_files *elf_files_new(struct code *code, const struct facts *facts, warning_vec *warnings,
				const struct lookup_options *options, struct error *err);
void elf_files_free(struct elf_files *files);

/*
 * The binary for @map of process @pid (PID_UNKNOWN: the kernel). While recording it
 * opens the file at once, before it can be deleted or replaced. Never 0.
 */
uint32_t elf_files_identify(struct elf_files *files, int32_t pid, const struct mapping *map);

/*
 * Replace those of @frames that are in JIT code, BPF programs or reloaded modules by frames with the
 * name that their address had at @moment. Call it in the order of time.
 */
void elf_files_name_generated(struct elf_files *files, const struct moment *moment,
			      uint32_t *frames, size_t count);

/* Once every frame has been named: warn if --binary fitted none, or if JIT code has no names. */
void elf_files_explain_unused(struct elf_files *files);

/*
 * The file of @binary, and its separate debug file, whole in memory. The first call searches.
 * Both last until elf_files_free(). NULL when missing or of another build.
 */
struct Elf *elf_files_binary(struct elf_files *files, uint32_t binary);
struct Elf *elf_files_debug(struct elf_files *files, uint32_t binary);

/* The functions of @binary; empty when it has no files. Valid until the next call. */
const struct symtab *elf_files_symtab(struct elf_files *files, uint32_t binary);

#endif
