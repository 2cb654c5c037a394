// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/locate/search.h"

#include <zlib.h>

#include "elf/locate/debuginfod.h"
#include "elf/locate/process_files.h"
#include "util/alloc.h"
#include "util/bytes.h"
#include "util/file.h"
#include "util/scope.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

/* Why a path is tried. */
enum lead {
	LEAD_GUESS, /* by its name alone */
	LEAD_RECORDED, /* the input has this path */
	LEAD_DIRECTED /* the user, or the build id in the path, says that this is the file */
};

struct search {
	struct elf_files *files;
	struct binary_files *of; /* NULL for a supplement */
	struct binary wanted;
	const char *path;
	bool wants_debug;
	const char *link; /* .gnu_debuglink's name and checksum */
	uint32_t link_checksum;

	struct image *found;
	bool done; /* else what was found has symbols only, and the search goes on for DWARF */
	char *refusal;
	bool refusal_matters; /* even if the right file turns up */
};

char *perf_cache_folder(void)
{
	const char *folder = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (folder && *folder)
		return alloc_string(folder);
	return home && *home ? alloc_printf("%s/.debug", home) : NULL;
}

char *build_id_path(const char *folder, const struct build_id *id, const char *suffix)
{
	char text[BUILD_ID_TEXT_SIZE];

	build_id_text(id, text);
	return alloc_printf("%s/.build-id/%.2s/%s%s", folder, text, text + 2, suffix);
}

char *describe_mismatch(const char *path, const char *noun, const struct build_id *actual,
			const struct build_id *wanted)
{
	char actual_text[BUILD_ID_TEXT_SIZE], wanted_text[BUILD_ID_TEXT_SIZE];

	return alloc_printf(
		"%s is not used: its %s is %s, but the recording needs %s; give the right file with --binary or --debug-dir",
		path, noun, actual->size ? build_id_text(actual, actual_text) : "missing",
		build_id_text(wanted, wanted_text));
}

/* Takes over @message. */
static bool refuse(struct search *search, enum lead lead, char *message)
{
	if (!search->refusal || (lead == LEAD_DIRECTED && !search->refusal_matters)) {
		free(search->refusal);
		search->refusal = take_pointer(&message);
		search->refusal_matters = lead == LEAD_DIRECTED;
	}
	free(message);
	return false;
}

static bool has_wanted_id(struct search *search, const struct image *image, enum lead lead)
{
	const struct binary *wanted = &search->wanted;
	bool hashed = wanted->id_is_hash && !image->build_id.size;
	struct build_id id = hashed ? image_hash(image) : image->build_id;

	return build_id_matches(&id, &wanted->build_id) ||
	       refuse(search, lead,
		      describe_mismatch(image->path, hashed ? "content hash" : "build id", &id,
					&wanted->build_id));
}

/* With no id to compare, a file at the recorded path may still be another. */
static bool is_plausible(struct search *search, const struct image *image, enum lead lead)
{
	uint64_t inode = search->of->inode;
	struct stat status;

	if (lead != LEAD_RECORDED)
		return lead == LEAD_DIRECTED;
	if (inode && !stat(image->path, &status) && status.st_ino == inode)
		return true;
	if (search->wanted.instance != INSTANCE_UNIDENTIFIED &&
	    (!facts_get(search->files->facts, FACT_HOSTNAME) ||
	     (!inode && elf_files_from_this_host(search->files))))
		return true;
	return refuse(
		search, lead,
		alloc_printf(
			"%s is not used: the recording has no build id to show that it is the file that ran; if it is, add --symfs /",
			image->path));
}

static bool is_wanted(struct search *search, const struct image *image, enum lead lead)
{
	bool has_real_id = search->wanted.build_id.size && !search->wanted.id_is_hash;

	if (has_real_id || (!search->wants_debug && search->wanted.id_is_hash))
		return has_wanted_id(search, image, lead);
	if (!search->wants_debug)
		return is_plausible(search, image, lead);
	return search->link &&
	       (crc32_z(0, image->data, image->size) == search->link_checksum ||
		(is_other_file(image->path, search->of->binary->path ?: search->path) &&
		 refuse(search, LEAD_GUESS,
			alloc_printf("%s is not used: its checksum is not the one that %s asks for",
				     image->path, search->path))));
}

/* Takes over @path, which may be NULL. */
static void try_path(struct search *search, enum lead lead, char *path)
{
	struct image *image = path && !search->done ? image_open(path) : NULL;
	bool complete;

	free(path);
	if (!image)
		return;
	complete =
		search->wants_debug ? !search->of || image_has_dwarf(image) : image_has_code(image);
	if ((complete || (search->wants_debug && !search->found &&
			  image_section_of_type(image, SHT_SYMTAB, NULL))) &&
	    is_wanted(search, image, lead)) {
		image_free(search->found);
		search->found = image;
		search->done = complete;
	} else {
		image_free(image);
	}
}

static void try_id_path(struct search *search, const char *folder, const char *suffix)
{
	if (folder && search->wanted.build_id.size && !search->done)
		try_path(search, LEAD_DIRECTED,
			 build_id_path(folder, &search->wanted.build_id, suffix));
}

/* The layouts of archive and distributions, of perf's cache, and of debuginfod's. */
static void try_by_id(struct search *search, const char *folder)
{
	char id[BUILD_ID_TEXT_SIZE];

	if (search->wants_debug) {
		try_id_path(search, folder, ".debug");
		try_id_path(search, folder, "/debug");
	}
	try_id_path(search, folder, "");
	try_id_path(search, folder, search->wanted.kind == BINARY_VDSO ? "/vdso" : "/elf");
	if (folder && search->wanted.build_id.size)
		try_path(search, LEAD_DIRECTED,
			 alloc_printf("%s/%s/%s", folder,
				      build_id_text(&search->wanted.build_id, id),
				      search->wants_debug ? "debuginfo" : "executable"));
}

/* Debug files that go by the name of the binary at @path, which need not exist. */
static void try_debug_beside(struct search *search, const char *path)
{
	const char *base = file_base_name(path);
	int length = (int)(base - path);

	if (search->link) {
		try_path(search, LEAD_GUESS, alloc_printf("%.*s%s", length, path, search->link));
		try_path(search, LEAD_GUESS,
			 alloc_printf("%.*s.debug/%s", length, path, search->link));
	}
	try_path(search, LEAD_GUESS, alloc_printf("%s.debug", path));
	try_path(search, LEAD_GUESS, alloc_printf("%.*s.debug/%s.debug", length, path, base));
}

/* Takes over @path, which may be NULL. */
static void try_place(struct search *search, enum lead lead, char *path)
{
	if (path && search->wants_debug && !search->done)
		try_debug_beside(search, path);
	try_path(search, search->wants_debug ? LEAD_GUESS : lead, path);
}

static void try_folder(struct search *search, const char *folder)
{
	try_by_id(search, folder);
	if (*search->path == '/')
		try_place(search, LEAD_GUESS, alloc_printf("%s%s", folder, search->path));
	try_place(search, LEAD_GUESS, alloc_printf("%s/%s", folder, file_base_name(search->path)));
}

static void try_given_file(struct search *search)
{
	const struct lookup_options *options = search->files->options;
	bool is_kernel = search->wanted.kind == BINARY_KERNEL;
	const char *given = is_kernel ? options->vmlinux : options->binary;
	struct image *image = given && search->of ? image_open(given) : NULL;
	struct build_id id;

	if (!image)
		return;
	id = search->wanted.id_is_hash ? image_hash(image) : image->build_id;
	if (is_kernel || !strcmp(file_base_name(given), file_base_name(search->path)) ||
	    build_id_matches(&id, &search->wanted.build_id) ||
	    (search->link && !strcmp(file_base_name(given), search->link))) {
		try_path(search, LEAD_DIRECTED, alloc_string(given));
		search->files->given_used |= !is_kernel;
	}
	image_free(image);
}

static void try_disk(struct search *search)
{
	const struct lookup_options *options = search->files->options;
	auto_free char *cache = options->live ? NULL : perf_cache_folder();
	bool has_path = *search->path == '/' || !search->of;

	try_given_file(search);
	vec_for_each(folder, &options->debug_dirs)
		try_folder(search, *folder);
	if (has_path)
		try_place(search, LEAD_DIRECTED, lookup_substitute(options, search->path));
	if (options->symfs) {
		auto_free char *debug = alloc_printf("%s" SYSTEM_DEBUG_FOLDER, options->symfs);

		if (has_path)
			try_place(search, LEAD_DIRECTED,
				  alloc_printf("%s%s", options->symfs, search->path));
		try_folder(search, debug);
	}
	if (has_path)
		try_place(search, LEAD_RECORDED, alloc_string(search->path));
	if (search->wants_debug || search->wanted.kind == BINARY_KERNEL)
		try_folder(search, SYSTEM_DEBUG_FOLDER);
	try_by_id(search, cache);
}

static struct image *run_search(struct search *search, enum reach reach)
{
	struct binary_files *of = search->of;

	if (reach == REACH_DISK)
		try_disk(search);
	/* A kernel's debug file is far too large to fetch unasked. */
	else if (!search->files->options->live && !search->wanted.id_is_hash &&
		 search->wanted.kind != BINARY_KERNEL)
		try_path(search, LEAD_DIRECTED,
			 debuginfod_fetch(&search->wanted.build_id, search->wants_debug ?
									    DEBUGINFOD_DEBUG :
									    DEBUGINFOD_BINARY));
	if (search->refusal && (!search->found || search->refusal_matters) && !(of && of->warned)) {
		warnings_add(search->files->warnings, "%s", search->refusal);
		if (of)
			of->warned = true;
	}
	free(take_pointer(&search->refusal));
	return search->found;
}

static struct search search_for(struct elf_files *files, struct binary_files *of)
{
	const struct binary *binary = binary_entry(files, of);

	return (struct search){ .files = files,
				.of = of,
				.wanted = *binary,
				.path = code_text(files->code, binary->path) };
}

struct image *search_binary(struct elf_files *files, struct binary_files *of, enum reach reach)
{
	struct search search = search_for(files, of);

	if (reach == REACH_DISK && search.wanted.kind == BINARY_VDSO) {
		struct image *own = live_vdso();

		if (own && build_id_matches(&own->build_id, &search.wanted.build_id))
			return own;
		image_free(own);
	}
	return run_search(&search, reach);
}

static struct bytes section_bytes(const struct image *image, const char *name)
{
	Elf_Data *data = elf_rawdata(image_section(image, name, NULL), NULL);
	struct bytes bytes =
		data && data->d_buf ? bytes_over(data->d_buf, data->d_size) : bytes_over(NULL, 0);

	bytes.big_endian = image->data[EI_DATA] == ELFDATA2MSB;
	return bytes;
}

struct image *search_debug(struct elf_files *files, struct binary_files *of, enum reach reach)
{
	struct search search = search_for(files, of);

	search.wants_debug = true;
	if (of->binary) {
		struct bytes link = section_bytes(of->binary, ".gnu_debuglink");
		const char *name = bytes_string(&link);

		bytes_take(&link, 3 - strlen(name) % 4);
		search.link_checksum = bytes_u32(&link);
		search.link = link.overrun ? NULL : name;
		if (of->binary->build_id.size)
			search.wanted.build_id = of->binary->build_id;
		if (reach == REACH_DISK && of->binary->path &&
		    strcmp(of->binary->path, search.path) != 0)
			try_debug_beside(&search, of->binary->path);
	}
	return run_search(&search, reach);
}

const char *supplement_link(const struct image *dwarf, struct build_id *id)
{
	struct bytes link = section_bytes(dwarf, ".gnu_debugaltlink");
	const char *path = bytes_string(&link);

	id->size = MIN(bytes_left(&link), MAX_BUILD_ID);
	bytes_copy(&link, id->size, id->bytes);
	return id->size ? path : NULL;
}

struct image *search_supplement(struct elf_files *files, const struct image *dwarf)
{
	struct search search = { .files = files, .wants_debug = true };
	const char *link = supplement_link(dwarf, &search.wanted.build_id);
	auto_free char *real = dwarf->path ? realpath(dwarf->path, NULL) : NULL;
	auto_free char *path = NULL;

	if (!link || !real)
		return NULL;
	path = alloc_printf("%.*s%s", *link == '/' ? 0 : (int)(file_base_name(real) - real), real,
			    link);
	search.path = path;
	return run_search(&search, REACH_DISK) ?: run_search(&search, REACH_NETWORK);
}
