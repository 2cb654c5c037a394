/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_LOCATE_IMAGE_H
#define ELF_LOCATE_IMAGE_H

/* An ELF file in memory. It holds no file descriptor. */

#include <gelf.h>
#include <sys/stat.h>

#include "model/event.h"

struct image {
	Elf *elf;
	GElf_Ehdr header;
	enum arch arch;
	char *path; /* where it was found; NULL if it was never a file */
	uint8_t *data;
	size_t size;
	struct build_id build_id; /* of size 0 when it has none */
	bool has_symtab; /* it is not stripped */
	bool is_transient; /* it may be overwritten or freed, so copy what is to be kept */

	/* Private. */
	const void *build_id_at;
	GElf_Phdr first_code; /* the first executable segment, or zeros */
};

/* Open @path if it is a regular file, without ever waiting or waking a device; else -1. */
int open_regular(const char *path, struct stat *status);

/* Whether both paths exist and lead to different files. */
bool is_other_file(const char *a, const char *b);

/* Whether @path names a kernel module; and a compressed one, such as kvm.ko.xz. */
bool is_module_path(const char *path);
bool is_packed_module(const char *path);

/* Each returns NULL unless given an ELF file. A compressed module is opened as its contents. */
struct image *image_open(const char *path);
struct image *image_map(int fd, size_t size, const char *path);
struct image *image_copy(const void *data, size_t size);
struct image *image_of_own_vdso(void);

/* Make reading a mapped file that has been cut short give zeros, and not SIGBUS. */
void image_survive_truncation(void);

/* Takes NULL. */
void image_free(struct image *image);

/* False once the mapped file has been overwritten by a build with another id. */
bool image_intact(const struct image *image);

/* What stands in for the build id of a file that has none. */
struct build_id image_hash(const struct image *image);

/* Like build_id_equal(), but allows for perf's way of padding or cutting an id to 20 bytes. */
bool build_id_matches(const struct build_id *actual, const struct build_id *recorded);

/* Sections without contents count as missing. @header may be NULL. */
Elf_Scn *section_named(Elf *elf, const char *name, GElf_Shdr *header);
Elf_Scn *section_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header);

/* False for a debug file, whose code has been taken out. */
bool image_has_code(const struct image *image);
bool image_has_dwarf(const struct image *image);

/* The first segment of @type that has all of @flags. */
bool segment_of_type(Elf *elf, GElf_Word type, GElf_Word flags, GElf_Phdr *out);

/* The link-time address of the code at @file_offset, or in a mapping that starts there. */
bool image_address_of(const struct image *image, uint64_t file_offset, uint64_t *address);

/* The file's bytes from @address to the end of their segment, or NULL. */
const uint8_t *segment_bytes_at(Elf *elf, uint64_t address, size_t *size);

static inline const uint8_t *image_bytes_at(const struct image *image, uint64_t address,
					    size_t *size)
{
	return segment_bytes_at(image->elf, address, size);
}

#endif
