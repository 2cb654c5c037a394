// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/locate/image.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <xxhash.h>

#include "elf/locate/unpack.h"
#include "util/alloc.h"
#include "util/scope.h"

#define PERF_BUILD_ID_SIZE 20
#define MAX_SEGMENTS 256
#define MAX_VDSO_SIZE ((size_t)1 << 20)

int open_regular(const char *path, struct stat *status)
{
	auto_close int fd = -1;

	if (stat(path, status) < 0 || !S_ISREG(status->st_mode))
		return -1;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0 || fstat(fd, status) < 0 || !S_ISREG(status->st_mode))
		return -1;
	return take_fd(&fd);
}

bool is_other_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) &&
	       (first.st_dev != second.st_dev || first.st_ino != second.st_ino);
}

/* Takes over the mapping at @data, which libelf may write to. */
static struct image *image_adopt(void *data, size_t size, const char *path)
{
	struct image *image;
	ssize_t id_size;

	if (data == MAP_FAILED) {
		alloc_check_errno();
		return NULL;
	}
	image = alloc_one(struct image);
	image->data = data;
	image->size = size;
	image->path = path ? alloc_string(path) : NULL;
	elf_version(EV_CURRENT);
	if (size >= sizeof(Elf32_Ehdr) && !memcmp(data, ELFMAG, SELFMAG))
		image->elf = elf_memory(data, size);
	if (!gelf_getehdr(image->elf, &image->header)) {
		alloc_check_errno();
		image_free(image);
		return NULL;
	}
	image->arch = image->header.e_machine == EM_X86_64  ? ARCH_X86_64 :
		      image->header.e_machine == EM_AARCH64 ? ARCH_ARM64 :
							      ARCH_UNKNOWN;
	image->has_symtab = section_of_type(image->elf, SHT_SYMTAB, NULL);
	if (!segment_of_type(image->elf, PT_LOAD, PF_X, &image->first_code))
		image->first_code = (GElf_Phdr){ 0 };
	id_size = dwelf_elf_gnu_build_id(image->elf, &image->build_id_at);
	if (id_size > 0) {
		image->build_id.size = MIN(id_size, MAX_BUILD_ID);
		memcpy(image->build_id.bytes, image->build_id_at, image->build_id.size);
	}
	return image;
}

struct image *image_map(int fd, size_t size, const char *path)
{
	return image_adopt(
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0), size,
		path);
}

static bool ends_with(const char *path, const char *suffix)
{
	return strlen(path) >= strlen(suffix) &&
	       !strcmp(path + strlen(path) - strlen(suffix), suffix);
}

bool is_packed_module(const char *path)
{
	return ends_with(path, ".ko.xz") || ends_with(path, ".ko.zst") || ends_with(path, ".ko.gz");
}

bool is_module_path(const char *path)
{
	return ends_with(path, ".ko") || ends_with(path, ".ko.debug") || is_packed_module(path);
}

static struct image *image_unpack(int fd, size_t size, const char *path)
{
	void *packed = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	auto_vec byte_vec contents = { 0 };
	struct image *image;

	if (packed == MAP_FAILED)
		return NULL;
	image = unpack(packed, size, &contents) ? image_copy(contents.items, contents.count) : NULL;
	munmap(packed, size);
	if (image)
		image->path = alloc_string(path);
	return image;
}

struct image *image_open(const char *path)
{
	struct stat status;
	auto_close int fd = open_regular(path, &status);

	if (fd < 0)
		return NULL;
	return (is_packed_module(path) ? image_unpack : image_map)(fd, status.st_size, path);
}

struct image *image_copy(const void *data, size_t size)
{
	void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (copy != MAP_FAILED)
		memcpy(copy, data, size);
	return image_adopt(copy, size, NULL);
}

struct image *image_of_own_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number. */
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	size_t size;

	if (!header || header->e_ident[EI_CLASS] != ELFCLASS64)
		return NULL;
	size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return size <= MAX_VDSO_SIZE ? image_copy(header, size) : NULL;
}

static void map_zeros(int number, siginfo_t *info, void *context maybe_unused)
{
	size_t page_size = getauxval(AT_PAGESZ);
	char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % page_size;
	int saved_errno = errno;

	if (info->si_code != BUS_ADRERR ||
	    mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		 -1, 0) == MAP_FAILED) {
		signal(number, SIG_DFL);
		raise(number);
	}
	errno = saved_errno;
}

void image_survive_truncation(void)
{
	struct sigaction action = { .sa_sigaction = map_zeros, .sa_flags = SA_SIGINFO };

	sigaction(SIGBUS, &action, NULL);
}

void image_free(struct image *image)
{
	if (!image)
		return;
	elf_end(image->elf);
	munmap(image->data, image->size);
	free(image->path);
	free(image);
}

bool image_intact(const struct image *image)
{
	return !image->build_id.size ||
	       !memcmp(image->build_id_at, image->build_id.bytes, image->build_id.size);
}

struct build_id image_hash(const struct image *image)
{
	struct build_id id = { .size = sizeof(XXH128_canonical_t) };
	XXH128_canonical_t hash;

	XXH128_canonicalFromHash(&hash, XXH3_128bits(image->data, image->size));
	memcpy(id.bytes, hash.digest, sizeof(hash.digest));
	return id;
}

bool build_id_matches(const struct build_id *actual, const struct build_id *recorded)
{
	uint8_t fitted[PERF_BUILD_ID_SIZE] = { 0 };

	if (!actual->size || recorded->size != sizeof(fitted))
		return actual->size && build_id_equal(actual, recorded);
	memcpy(fitted, actual->bytes, MIN(actual->size, sizeof(fitted)));
	return !memcmp(fitted, recorded->bytes, sizeof(fitted));
}

Elf_Scn *section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
	GElf_Shdr unwanted;
	size_t names;

	header = header ? header : &unwanted;
	if (elf_getshdrstrndx(elf, &names) < 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *found;

		if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS)
			continue;
		found = elf_strptr(elf, names, header->sh_name);
		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
}

Elf_Scn *section_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
	GElf_Shdr unwanted;

	header = header ? header : &unwanted;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return section;
	}
	return NULL;
}

bool image_has_code(const struct image *image)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR))
			return header.sh_type != SHT_NOBITS;
	}
	return true;
}

bool image_has_dwarf(const struct image *image)
{
	return section_named(image->elf, ".debug_info", NULL) ||
	       section_named(image->elf, ".zdebug_info", NULL);
}

static bool segment_at(Elf *elf, int index, GElf_Phdr *out)
{
	return index < MAX_SEGMENTS && gelf_getphdr(elf, index, out);
}

bool segment_of_type(Elf *elf, GElf_Word type, GElf_Word flags, GElf_Phdr *out)
{
	for (int i = 0; segment_at(elf, i, out); i++) {
		if (out->p_type == type && (out->p_flags & flags) == flags)
			return true;
	}
	return false;
}

/* A mapping starts on a page, which may be before its segment does. */
static bool is_code_beyond(const GElf_Phdr *segment, uint64_t file_offset)
{
	return segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
	       file_offset < segment->p_offset + segment->p_filesz;
}

bool image_address_of(const struct image *image, uint64_t file_offset, uint64_t *address)
{
	GElf_Phdr segment = image->first_code;

	for (int i = 0; !is_code_beyond(&segment, file_offset); i++) {
		if (!segment_at(image->elf, i, &segment))
			return false;
	}
	*address = file_offset - segment.p_offset + segment.p_vaddr;
	return true;
}

const uint8_t *segment_bytes_at(Elf *elf, uint64_t address, size_t *size)
{
	size_t file_size;
	const uint8_t *file = (const uint8_t *)elf_rawfile(elf, &file_size);
	GElf_Phdr segment;

	for (int i = 0; file && segment_at(elf, i, &segment); i++) {
		uint64_t into = address - segment.p_vaddr;

		if (segment.p_type != PT_LOAD || into >= segment.p_filesz ||
		    segment.p_offset > file_size || into >= file_size - segment.p_offset)
			continue;
		*size = MIN(segment.p_filesz, file_size - segment.p_offset) - into;
		return file + segment.p_offset + into;
	}
	return NULL;
}
