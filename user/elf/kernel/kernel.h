/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_KERNEL_KERNEL_H
#define ELF_KERNEL_KERNEL_H

/*
 * Names for run-time addresses in the kernel, its modules and BPF programs. While recording they
 * come from our module, or else /proc/kallsyms. For an import they come from a saved kallsyms.
 */

#include "elf/locate/lookup.h"
#include "util/ranges.h"

struct image;
struct kernel_names;

struct kernel_names *kernel_names_new(const struct lookup *lookup);
void kernel_names_free(struct kernel_names *names);

/* The kernel's binary, after learning from @map if that is not NULL. */
uint32_t kernel_binary(struct kernel_names *names, const struct mapping *map);

/* A BPF program or trampoline has come or gone; a module has freed code. */
void kernel_note_program(struct kernel_names *names, const struct mapping *map);
void kernel_note_unload(struct kernel_names *names, const struct mapping *map);

/* The function at @address in the kernel @binary, or NULL. Valid until the next call. */
const struct range *kernel_names_find(struct kernel_names *names, uint32_t binary,
				      uint64_t address);

/* The same at @time_ns, that of the latest event, but only for BPF code and reused addresses. */
const struct range *kernel_names_find_at(struct kernel_names *names, uint64_t address,
					 uint64_t time_ns);

/* The symbol for what either has @found, whose name may go on with a tab and its module's. */
uint32_t kernel_symbol(struct kernel_names *names, uint32_t binary, const struct range *found);

/* Turn the run-time *@address in a module's @symbol into one of the file @module, if it can. */
bool kernel_module_address(struct kernel_names *names, uint32_t symbol, const struct image *module,
			   uint64_t *address);

/* Whatever symbol the module knows at @address, data included; or NULL. Valid until the next call. */
const struct range *kernel_names_ask(struct kernel_names *names, uint64_t address);

/* The path of the kallsyms that names an import's kernel @binary, or NULL. */
const char *kernel_names_listing(struct kernel_names *names, uint32_t binary);

/* Turn the run-time *@address into one of @vmlinux. False if the KASLR offset is not known. */
bool kernel_link_address(struct kernel_names *names, uint32_t binary, const struct image *vmlinux,
			 uint64_t *address);

#endif
