/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_FILES_H
#define ELF_SYMBOLS_FILES_H

/* Identifies the binaries that processes map, and finds and opens them and their debug files. */

#include "model/code.h"
#include "model/facts.h"
#include "model/warnings.h"
#include "util/error.h"

/* Asks the running kernel what was at @address at @time_ns; 0 means since the run began. */
struct kernel_namer {
	/* Writes "name+0xOFFSET/0xSIZE [module]", or "0x..." if unknown. False: refused. */
	bool (*name)(void *argument, uint64_t address, uint64_t time_ns, char *text, size_t size);
	void *argument;
};

struct lookup_options {
	text_vec debug_dirs;
	const char *symfs;
	text_vec substitutions; /* each OLD=NEW */
	const char *binary;
	bool has_slide;
	uint64_t slide;
	const char *vmlinux;
	bool no_inline;
	bool live; /* recording on this machine: look through /proc, never through debuginfod */
	struct kernel_namer kernel_namer; /* when live; zeroed if there is none */
};

/* @path as the first --substitute that applies rewrites it, to be freed; or NULL. */
char *lookup_substitute(const struct lookup_options *options, const char *path);

struct Elf;
struct elf_files;

/* The arguments must outlive it. NULL, with @err set, when an option names no file. */
struct elf_files *elf_files_new(struct code *code, const struct facts *facts, warning_vec *warnings,
				const struct lookup_options *options, struct error *err);
void elf_files_free(struct elf_files *files);

/*
 * The binary for @map of process @pid (PID_UNKNOWN: the kernel). While recording it
 * opens the file at once, before it can be deleted or replaced. Never 0.
 */
uint32_t elf_files_identify(struct elf_files *files, int32_t pid, const struct mapping *map);

/* The binary for kernel addresses that no mapping covers. */
uint32_t elf_files_kernel(struct elf_files *files);

/* Who was sampled, and when. */
struct moment {
	int32_t pid;
	uint32_t life; /* not 0; it changes when the pid is reused, and at exec */
	uint64_t time_ns;
};

/* These take the map of an event. The first returns the kernel's binary. */
uint32_t elf_files_note_kernel_symbol(struct elf_files *files, const struct mapping *map);
void elf_files_note_unload(struct elf_files *files, const struct mapping *map);

/*
 * Replace those of @frames that are in JIT code, BPF programs or reloaded modules by frames with the
 * name that their address had at @moment. Call it in the order of time.
 */
void elf_files_name_generated(struct elf_files *files, const struct moment *moment,
			      uint32_t *frames, size_t count);

/* Once every frame has been named: warn if --binary turned out to fit none of them. */
void elf_files_explain_unused(struct elf_files *files);

/*
 * The file of @binary, and its separate debug file, whole in memory. The first call searches.
 * Both last until elf_files_free(). NULL when missing or of another build.
 */
struct Elf *elf_files_binary(struct elf_files *files, uint32_t binary);
struct Elf *elf_files_debug(struct elf_files *files, uint32_t binary);

#endif
