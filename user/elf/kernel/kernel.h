/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_KERNEL_KERNEL_H
#define ELF_KERNEL_KERNEL_H

/* Names for run-time addresses in the kernel, its modules and BPF programs, without a vmlinux. */

#include "elf/symbols/files.h"
#include "elf/kernel/kallsyms.h"
#include "util/ranges.h"

struct kernel_listing {
	char *path; /* in an import, once it has proved of use */
	struct kallsyms kallsyms;
	uint64_t slide; /* from its addresses to the input's */
};

/* A zeroed one knows nothing yet. */
struct kernel_names {
	/* From an import's mappings. */
	char *reference; /* a symbol whose run-time address is known, which undoes KASLR */
	uint64_t reference_address;
	struct ranges modules;

	/* BPF programs and trampolines, as of the latest event. One that has gone is named "". */
	struct ranges programs;

	/* Where modules have given up code, and the functions that have been found there since. */
	struct ranges reused;
	struct ranges newcomers;

	/* Private. */
	struct kernel_listing listing;
	uint64_t read_at_ns;
	bool device_refused;
	char text[1024];
};

struct kernel_symbol {
	const char *name; /* valid until the next call */
	uint64_t start;
	uint64_t end; /* known only from the device */
};

/* Learn from a mapping in the kernel. Returns whether it is of the core kernel. */
bool kernel_names_add_mapping(struct kernel_names *names, const char *path,
			      const struct mapping *map);

/* Look @address up in the kernel @binary. May read kallsyms, and warn if that is of no use. */
bool kernel_names_find(struct elf_files *files, uint32_t binary, uint64_t address,
		       struct kernel_symbol *out);

/*
 * The code that was at @address at the latest event, whose time is @time_ns. NULL unless the address
 * is a BPF program's or has been given up by a module. Valid until the next call.
 */
const struct range *kernel_names_find_at(struct elf_files *files, uint64_t address,
					 uint64_t time_ns);

/* The path of the kallsyms that names an import's kernel @binary, or NULL. */
const char *kernel_names_listing(struct elf_files *files, uint32_t binary);

void kernel_names_fini(struct kernel_names *names);

struct build_id kernel_running_build_id(void);

/* @release may be NULL. */
bool kernel_is_running_release(const char *release);

#endif
