/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_LOCATE_BINARIES_H
#define ELF_LOCATE_BINARIES_H

/* What the parts of user/elf share about the files. */

#include "elf/symbols/files.h"
#include "elf/symbols/jit_map.h"
#include "elf/kernel/kernel.h"
#include "elf/symbols/symtab.h"

/* How many mapped files that no sample has hit yet are held, in case they are deleted. */
#define MAX_PINNED 4096

/* The instance of a file that was gone before a recording could identify it. */
#define INSTANCE_UNIDENTIFIED UINT32_MAX

/* The instance of the --binary file, where it stands for frames that name no file. */
#define INSTANCE_GIVEN (UINT32_MAX - 1)

/* How far a search goes. */
enum reach {
	REACH_NOWHERE,
	REACH_DISK,
	REACH_NETWORK
};

/* What is known about the files of one binary. */
struct binary_files {
	uint32_t id;
	struct image *pinned; /* while recording: opened at its mapping, and not used yet */
	struct image *binary;
	struct image *debug; /* a separate file */
	enum reach binary_reach;
	enum reach debug_reach;
	bool has_full_symbols; /* the binary itself has a .symtab */
	bool warned;

	/* From its first mapping, in an import. */
	uint64_t inode;
	uint64_t map_offset;
	uint64_t map_size;
	bool has_bias;

	bool has_symtab;
	struct symtab symtab;
	struct jit_map *jit;
	uint32_t life; /* of the process whose map that is, once it has been sampled */
};

struct elf_files {
	struct code *code;
	const struct facts *facts;
	warning_vec *warnings;
	const struct lookup_options *options;
	vec_of(struct binary_files *) binaries; /* by id */
	uint32_t kernel;
	struct kernel_names kernel_names;
	struct build_id own_vdso_id;
	struct given *given; /* --binary, or NULL */
	bool given_used; /* or refused with a warning */
	bool looked_up; /* some frame has been named */

	/* How far the kernel ran from its vmlinux's addresses. */
	bool has_kernel_slide;
	uint64_t kernel_slide;
	size_t symbols_tried;

	/* Used while recording. */
	struct map by_status; /* binaries by their file's inode, size and time */
	uint32_t pinned[MAX_PINNED];
	size_t pin_count;
	size_t loaded_count;
	size_t copied_bytes;
	size_t held_folders;
	int32_t other_roots[8]; /* recent processes with files that we do not see */
	size_t other_root_count;
};

/* The entry stays where it is until elf_files_free(). */
struct binary_files *elf_files_of(struct elf_files *files, uint32_t binary);

/* Its entry in the table of binaries, valid until a binary is added. */
static inline struct binary *binary_entry(const struct elf_files *files,
					  const struct binary_files *of)
{
	return &files->code->binaries.items[of->id];
}

/* These search once, and return NULL when there is no such file. */
const struct image *elf_files_image(struct elf_files *files, struct binary_files *of,
				    enum reach reach);
const struct image *elf_files_debug_image(struct elf_files *files, struct binary_files *of,
					  enum reach reach);

/* Whichever of the two files has the DWARF, or NULL. */
const struct image *elf_files_dwarf_image(struct elf_files *files, struct binary_files *of);

/* Empty when there are no files. */
const struct symtab *elf_files_symtab(struct elf_files *files, struct binary_files *of);

/* The binary that stands for the anonymous memory of @pid. */
uint32_t elf_files_anonymous(struct elf_files *files, int32_t pid);

/* The up-to-date map of the anonymous @binary; empty if there is none. */
struct jit_map *elf_files_jit_map(struct elf_files *files, uint32_t binary);

/* Whether the input is being recorded, or says that it was recorded, on this machine. */
bool elf_files_from_this_host(const struct elf_files *files);

#endif
