// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/locate/binaries.h"

#include "elf/locate/process_files.h"
#include "util/alloc.h"
#include "util/scope.h"

/* Each takes a memory mapping, of which Linux allows a process 65,530. */
#define MAX_LOADED 16384

/* A mapping changes when its file is overwritten in place, so small files are copied. */
#define MAX_COPY_SIZE ((size_t)4 << 20)
#define MAX_COPIED_BYTES ((size_t)128 << 20)

struct binary_files {
	struct search_target target;
	struct image *pinned; /* while recording: opened at its mapping, and not used yet */
	struct image *binary;
	struct image *debug; /* a separate file */
	enum reach binary_reach;
	enum reach debug_reach;

	/* From its first mapping, in an import. */
	uint64_t map_offset;
	uint64_t map_size;
	bool has_bias;
};

struct binaries {
	const struct lookup *lookup;
	struct code *code;
	vec_of(struct binary_files) files; /* by binary */
	size_t loaded_count;
	struct build_id own_vdso_id;

	/* Used while recording. */
	struct map by_status; /* binaries by their file's inode, size and time */
	uint32_t pinned[MAX_PINNED];
	size_t pin_count;
	size_t copied_bytes;
	struct other_roots roots;
};

struct binaries *binaries_new(const struct lookup *lookup)
{
	struct binaries *binaries = alloc_one(struct binaries);

	binaries->lookup = lookup;
	binaries->code = lookup->code;
	if (lookup->options->live)
		image_survive_truncation();
	return binaries;
}

void binaries_free(struct binaries *binaries)
{
	vec_for_each(of, &binaries->files) {
		image_free(of->pinned);
		image_free(of->binary);
		image_free(of->debug);
	}
	vec_fini(&binaries->files);
	map_fini(&binaries->by_status);
	free(binaries);
}

static struct binary_files *files_of(struct binaries *binaries, uint32_t binary)
{
	struct binary_files *of = vec_slot(&binaries->files, binary);

	of->target.binary = binary;
	return of;
}

static bool is_held(struct binaries *binaries, uint32_t binary)
{
	const struct binary_files *of = files_of(binaries, binary);

	return of->pinned || of->binary;
}

/* Add the binary @file, whose @image this takes over and holds in place of the oldest. */
static uint32_t pin(struct binaries *binaries, struct binary *file, const struct mapping *map,
		    struct image *image)
{
	uint32_t binary, *slot;
	uint64_t address;

	file->id_is_hash = !image->build_id.size;
	file->build_id = file->id_is_hash ? image_hash(image) : image->build_id;
	binary = code_binary(binaries->code, file);
	if (image_address_of(image, map->file_offset, &address))
		binaries->code->binaries.items[binary].address_bias = address - map->file_offset;
	if (is_held(binaries, binary)) {
		image_free(image);
		return binary;
	}
	slot = &binaries->pinned[binaries->pin_count++ % MAX_PINNED];
	image_free(take_pointer(&files_of(binaries, *slot)->pinned));
	*slot = binary;
	image->is_transient = true;
	files_of(binaries, binary)->pinned = image;
	files_of(binaries, binary)->binary_reach = REACH_NOWHERE;
	return binary;
}

static uint64_t status_key(uint32_t path, const struct stat *status)
{
	uint64_t key = hash_mix(hash_mix(hash_mix(0, path), status->st_dev), status->st_ino);

	key = hash_mix(hash_mix(key, status->st_size), status->st_ctim.tv_sec);
	return hash_mix(key, status->st_ctim.tv_nsec);
}

static uint32_t identify_live(struct binaries *binaries, int32_t pid, const struct mapping *map,
			      struct binary *file)
{
	uint32_t binary = file->build_id.size ? code_binary(binaries->code, file) : 0;
	auto_close int fd = -1;
	struct image *image;
	struct stat status;

	if (is_held(binaries, binary))
		return binary;
	fd = process_file_open(&binaries->roots, pid, map, code_text(binaries->code, file->path),
			       &status);
	if (fd >= 0 && !binary) {
		uint32_t known = map_get(&binaries->by_status, status_key(file->path, &status));

		if (is_held(binaries, known))
			return known;
	}
	image = fd < 0 ? NULL : image_map(fd, status.st_size, NULL);
	if (image) {
		binary = pin(binaries, file, map, image);
		map_set(&binaries->by_status, status_key(file->path, &status), binary);
	}
	if (binary || (fd >= 0 && !strncmp(map->path, MEMFD_PREFIX, strlen(MEMFD_PREFIX))))
		return binary;
	/* With no id, a later file at this path cannot be told from the one that ran. */
	file->instance = INSTANCE_UNIDENTIFIED;
	return code_binary(binaries->code, file);
}

static struct build_id own_vdso_id(struct binaries *binaries)
{
	struct image *own = binaries->own_vdso_id.size ? NULL : image_of_own_vdso();

	if (own)
		binaries->own_vdso_id = own->build_id;
	image_free(own);
	return binaries->own_vdso_id;
}

uint32_t binaries_identify(struct binaries *binaries, int32_t pid, const struct mapping *map)
{
	size_t length = strlen(map->path), suffix = strlen(DELETED_SUFFIX);
	struct binary file = { .kind = strcmp(map->path, "[vdso]") ? BINARY_FILE : BINARY_VDSO };
	struct binary_files *of;

	if (length > suffix && !strcmp(map->path + length - suffix, DELETED_SUFFIX))
		length -= suffix;
	file.path = strings_intern_bytes(binaries->code->strings, map->path, length);
	if (map->build_id)
		file.build_id = *map->build_id;
	if (binaries->lookup->options->live && *map->path == '/')
		return identify_live(binaries, pid, map, &file);
	/* Every 64-bit process has the same vDSO as we do. */
	if (file.kind == BINARY_VDSO && !file.build_id.size && map->start > UINT32_MAX &&
	    lookup_is_this_kernel(binaries->lookup))
		file.build_id = own_vdso_id(binaries);
	of = files_of(binaries, code_binary(binaries->code, &file));
	if (!of->map_size) {
		of->target.inode = map->inode;
		of->map_offset = map->file_offset;
		of->map_size = map->end - map->start;
	}
	return of->target.binary;
}

/* The pinned file, or NULL if there is none or it has been overwritten. */
static struct image *take_pinned(struct binaries *binaries, struct binary_files *of)
{
	const struct binary *binary = &binaries->code->binaries.items[of->target.binary];
	struct image *image = take_pointer(&of->pinned);
	struct build_id id;

	if (image && image->size <= MAX_COPY_SIZE && binaries->copied_bytes < MAX_COPIED_BYTES) {
		struct image *mapped = image;

		image = image_copy(mapped->data, mapped->size);
		binaries->copied_bytes += mapped->size;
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

/* A debug file has no file offsets. If the mapping is its whole code segment, that gives the address. */
static bool address_by_debug_file(const struct binary_files *of, uint64_t *address)
{
	GElf_Phdr code;

	if (!segment_of_type(of->debug->elf, PT_LOAD, PF_X, &code))
		return false;
	for (uint64_t page = 4096; page <= 65536; page *= 4) {
		*address = code.p_vaddr & ~(page - 1);
		if (roundup(code.p_vaddr + code.p_memsz, page) - *address == of->map_size)
			return true;
	}
	return false;
}

/* A recording has the bias already. An import learns it from the first file that is found. */
static void learn_bias(struct binaries *binaries, struct binary_files *of)
{
	uint64_t address;

	if (of->map_size && (of->binary ? image_address_of(of->binary, of->map_offset, &address) :
					  of->debug && address_by_debug_file(of, &address))) {
		binaries->code->binaries.items[of->target.binary].address_bias =
			address - of->map_offset;
		of->has_bias = true;
	}
}

static bool may_have_files(struct binaries *binaries, uint32_t binary)
{
	enum binary_kind kind = binaries->code->binaries.items[binary].kind;

	if (!binary || kind == BINARY_ANONYMOUS || kind == BINARY_FOREIGN || kind == BINARY_ABC)
		return false;
	if (binaries->loaded_count < MAX_LOADED)
		return true;
	warnings_add(binaries->lookup->warnings,
		     "samples hit more than %d binaries, which is the limit; the rest go unnamed",
		     MAX_LOADED);
	return false;
}

const struct image *binaries_image(struct binaries *binaries, uint32_t binary, enum reach reach)
{
	struct binary_files *of = files_of(binaries, binary);

	while (!of->binary && of->binary_reach < reach && may_have_files(binaries, binary)) {
		of->binary_reach++;
		of->binary = take_pinned(binaries, of) ?:
				     search_binary(binaries->lookup, &of->target, of->binary_reach);
		if (of->binary && of->binary->path)
			of->binary->is_transient = binaries->lookup->options->live;
		binaries->loaded_count += of->binary != NULL;
		learn_bias(binaries, of);
	}
	return of->binary;
}

const struct image *binaries_debug(struct binaries *binaries, uint32_t binary, enum reach reach)
{
	const struct image *image = binaries_image(binaries, binary, MIN(reach, REACH_DISK));
	struct binary_files *of = files_of(binaries, binary);

	while (of->debug_reach < reach && may_have_files(binaries, binary)) {
		of->debug_reach++;
		if ((image && image_has_dwarf(image)) || of->debug)
			continue;
		of->debug = search_debug(binaries->lookup, &of->target, image, of->debug_reach);
		/* The search also finds the binary itself, if that has symbols. */
		if (of->debug && !image_has_dwarf(of->debug) && image && image->has_symtab)
			image_free(take_pointer(&of->debug));
		binaries->loaded_count += of->debug != NULL;
		learn_bias(binaries, of);
	}
	return of->debug;
}

const struct image *binaries_dwarf(struct binaries *binaries, uint32_t binary)
{
	const struct image *image = binaries_debug(binaries, binary, REACH_NETWORK) ?:
					    binaries_image(binaries, binary, REACH_NETWORK);

	return image && image_has_dwarf(image) ? image : NULL;
}

bool binaries_link_address(struct binaries *binaries, uint32_t binary, uint64_t *address)
{
	const struct image *image = binaries_image(binaries, binary, REACH_DISK);
	const struct binary_files *of = files_of(binaries, binary);

	/* An import has no bias until a file is found; a recording needs no file for it. */
	if (!image && of->map_size) {
		image = binaries_image(binaries, binary, REACH_NETWORK);
		if (!image)
			binaries_debug(binaries, binary, REACH_NETWORK);
		if (!of->has_bias)
			return false;
	}
	if (!image || !image_address_of(image, *address, address))
		*address += binaries->code->binaries.items[binary].address_bias;
	return true;
}

bool binaries_tried_given(const struct binaries *binaries)
{
	return vec_any(of, &binaries->files, of->target.tried_given);
}
