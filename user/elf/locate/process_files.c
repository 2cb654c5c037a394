// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/locate/process_files.h"

#include <dirent.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "util/alloc.h"
#include "util/scope.h"

/* A mapping follows its file when that is overwritten in place. A copy does not. */
#define MAX_COPY_SIZE ((size_t)4 << 20)
#define MAX_COPIED_BYTES ((size_t)128 << 20)

#define MEMFD_PREFIX "/memfd:"
#define MAX_VDSO_SIZE ((size_t)1 << 20)

struct hunt {
	struct elf_files *files;
	int32_t pid;
	const struct mapping *map;
	struct binary *described;
	uint32_t binary; /* the result */
	bool not_elf;
};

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

void live_survive_truncation(void)
{
	struct sigaction action = { .sa_sigaction = map_zeros, .sa_flags = SA_SIGINFO };

	sigaction(SIGBUS, &action, NULL);
}

static bool is_held(const struct binary_files *of)
{
	return of->pinned || of->binary;
}

static void pin(struct elf_files *files, struct binary_files *of, struct image *image)
{
	uint32_t *slot = &files->pinned[files->pin_count++ % MAX_PINNED];

	if (*slot)
		image_free(take_pointer(&elf_files_of(files, *slot)->pinned));
	*slot = of->id;
	image->is_fleeting = true;
	of->pinned = image;
	of->binary_reach = REACH_NOWHERE;
}

/* Takes over @image. */
static void accept_image(struct hunt *hunt, struct image *image)
{
	struct elf_files *files = hunt->files;
	struct binary *described = hunt->described;
	struct binary_files *of;
	uint64_t address;

	described->id_is_hash = !image->build_id.size;
	described->build_id = described->id_is_hash ? image_hash(image) : image->build_id;
	hunt->binary = code_binary(files->code, described);
	of = elf_files_of(files, hunt->binary);
	if (image_address_of(image, hunt->map->file_offset, &address))
		binary_entry(files, of)->address_bias = address - hunt->map->file_offset;
	if (is_held(of))
		image_free(image);
	else
		pin(files, of, image);
}

static uint64_t status_key(const struct hunt *hunt, const struct stat *status)
{
	uint64_t key = hash_mix(hash_mix(hunt->described->path, status->st_dev), status->st_ino);

	key = hash_mix(hash_mix(key, status->st_size), status->st_ctim.tv_sec);
	return hash_mix(key, status->st_ctim.tv_nsec);
}

/* Whether @path is a link of /proc that leads to the mapping's file, deleted or not. */
static bool links_to_mapped_path(const struct hunt *hunt, const char *path)
{
	const char *wanted = code_text(hunt->files->code, hunt->described->path);
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target) - 1);

	target[MAX(length, 0)] = '\0';
	return strstr(target, wanted);
}

static bool try_path(struct hunt *hunt, const char *path, bool is_mapping_link)
{
	const struct build_id *wanted = &hunt->described->build_id;
	struct elf_files *files = hunt->files;
	struct stat status;
	auto_close int fd = open_regular(path, &status);
	struct image *image;
	uint32_t known;

	if (fd < 0)
		return false;
	/* On an overlay file system, stat() and a mapping disagree about the inode. */
	if (!wanted->size && hunt->map->inode && status.st_ino != hunt->map->inode &&
	    !(is_mapping_link && links_to_mapped_path(hunt, path)))
		return false;
	known = wanted->size ? 0 : map_get(&files->by_status, status_key(hunt, &status));
	if (known && is_held(elf_files_of(files, known))) {
		hunt->binary = known;
		return true;
	}
	image = image_map(fd, status.st_size, NULL);
	if (!image) {
		hunt->not_elf = !wanted->size;
		return hunt->not_elf;
	}
	if (wanted->size && !build_id_matches(&image->build_id, wanted)) {
		image_free(image);
		return false;
	}
	accept_image(hunt, image);
	map_set(&files->by_status, status_key(hunt, &status), hunt->binary);
	return true;
}

static bool try_mapping_link(struct hunt *hunt, uint64_t start, uint64_t end)
{
	auto_free char *path =
		alloc_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, hunt->pid, start, end);

	return try_path(hunt, path, true);
}

static bool try_under_root(struct hunt *hunt, int32_t pid)
{
	auto_free char *path = alloc_printf("/proc/%d/root%s", pid,
					    code_text(hunt->files->code, hunt->described->path));

	return try_path(hunt, path, false);
}

/* A mapping that has since been split or merged has a link by another name. */
static bool try_links_in(struct hunt *hunt, const char *folder_name)
{
	auto_free char *path = alloc_printf("/proc/%d/%s", hunt->pid, folder_name);
	DIR *folder = opendir(path);
	bool found = false;

	if (!folder)
		return false;
	for (const struct dirent *entry; !found && (entry = readdir(folder));) {
		auto_free char *link = alloc_printf("%s/%s", path, entry->d_name);

		found = links_to_mapped_path(hunt, link) && try_path(hunt, link, false);
	}
	closedir(folder);
	return found;
}

/* A short process in a container may be gone, while its shell still sees the same files. */
static void note_other_root(struct elf_files *files, int32_t pid)
{
	auto_free char *path = alloc_printf("/proc/%d/root", pid);
	auto_free char *space = alloc_printf("/proc/%d/ns/mnt", pid);
	size_t limit = ARRAY_SIZE(files->other_roots);

	for (size_t i = 0; i < MIN(files->other_root_count, limit); i++) {
		if (files->other_roots[i] == pid)
			return;
	}
	if (is_other_file(path, "/") || is_other_file(space, "/proc/self/ns/mnt"))
		files->other_roots[files->other_root_count++ % limit] = pid;
}

static bool try_everywhere(struct hunt *hunt)
{
	struct elf_files *files = hunt->files;
	auto_free char *program = alloc_printf("/proc/%d/exe", hunt->pid);

	if (try_mapping_link(hunt, hunt->map->start, hunt->map->end) ||
	    try_under_root(hunt, hunt->pid)) {
		note_other_root(files, hunt->pid);
		return true;
	}
	if (try_path(hunt, code_text(files->code, hunt->described->path), false) ||
	    (links_to_mapped_path(hunt, program) && try_path(hunt, program, false)) ||
	    try_links_in(hunt, "map_files") || try_links_in(hunt, "fd"))
		return true;
	for (size_t i = 0; i < MIN(files->other_root_count, ARRAY_SIZE(files->other_roots)); i++) {
		if (try_under_root(hunt, files->other_roots[i]))
			return true;
	}
	return false;
}

uint32_t live_identify(struct elf_files *files, int32_t pid, const struct mapping *map,
		       struct binary *described)
{
	struct hunt hunt = { .files = files, .pid = pid, .map = map, .described = described };
	uint32_t binary;

	if (described->build_id.size) {
		binary = code_binary(files->code, described);
		if (!is_held(elf_files_of(files, binary)))
			try_everywhere(&hunt);
		return hunt.binary ? hunt.binary : binary;
	}
	if (try_everywhere(&hunt) && hunt.binary)
		return hunt.binary;
	if (hunt.not_elf && !strncmp(map->path, MEMFD_PREFIX, strlen(MEMFD_PREFIX)))
		return 0;
	/* Nothing tells a later file at this path from the one that ran. */
	described->instance = INSTANCE_UNIDENTIFIED;
	return code_binary(files->code, described);
}

struct image *live_take(struct elf_files *files, struct binary_files *of)
{
	const struct binary *binary = binary_entry(files, of);
	struct image *image = take_pointer(&of->pinned);
	struct build_id id;

	if (image && image->size <= MAX_COPY_SIZE && files->copied_bytes < MAX_COPIED_BYTES) {
		struct image *mapped = image;

		image = image_copy(mapped->data, mapped->size);
		files->copied_bytes += mapped->size;
		image_free(mapped);
	}
	if (!image)
		return NULL;
	id = binary->id_is_hash ? image_hash(image) : image->build_id;
	if (image_intact(image) && build_id_matches(&id, &binary->build_id))
		return image;
	image_free(image);
	return NULL;
}

struct image *live_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number. */
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	size_t size;

	if (!header || header->e_ident[EI_CLASS] != ELFCLASS64)
		return NULL;
	size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return size <= MAX_VDSO_SIZE ? image_copy(header, size) : NULL;
}
