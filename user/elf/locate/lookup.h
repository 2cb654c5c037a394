/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_LOCATE_LOOKUP_H
#define ELF_LOCATE_LOOKUP_H

/* The options that say where binaries, debug files and sources are, and the paths they lead to. */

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

/* What any search starts from: the input's binaries, where it was recorded, and the options. */
struct lookup {
	struct code *code;
	const struct facts *facts;
	warning_vec *warnings;
	const struct lookup_options *options;
};

/* Fails if an option names no file, or one of the wrong kind. */
int lookup_check(const struct lookup_options *options, struct error *err);

/* @path as the first --substitute that applies rewrites it, to be freed; or NULL. */
char *lookup_substitute(const struct lookup_options *options, const char *path);

/* Whether the input is being recorded, or says that it was recorded, on this machine. */
bool lookup_is_this_host(const struct lookup *lookup);

/* The same, and under the kernel release that is running now. */
bool lookup_is_this_kernel(const struct lookup *lookup);

/* The folder of perf's build-id cache, to be freed; or NULL. */
char *perf_cache_folder(void);

/* The folder in which pmc-vm links its guests' files by build id, to be freed; or NULL. */
char *vm_cache_folder(void);

/* FOLDER/.build-id/12/3456SUFFIX, to be freed. @id must not be empty. */
char *build_id_path(const char *folder, const struct build_id *id, const char *suffix);

/* A return address is looked up one byte earlier, inside its call. */
static inline uint64_t lookup_offset(const struct frame *frame)
{
	return frame->offset - (frame->kind == FRAME_RETURN);
}

#endif
