// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/locate/search.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <zlib.h>

#include "elf/locate/zip.h"
#include "util/alloc.h"
#include "util/bytes.h"
#include "util/file.h"
#include "util/scope.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

/* Why a path is tried, which decides how far a file without a build id is trusted. */
enum lead {
	LEAD_GUESS, /* by its name alone */
	LEAD_RECORDED, /* the input has this path */
	LEAD_DIRECTED /* the user, or the build id in the path, says that this is the file */
};

struct search {
	const struct lookup *lookup;
	struct search_target *target; /* of binary 0 for a supplement */
	struct binary wanted;
	const char *path;
	bool wants_debug;
	bool is_module;
	const struct package_test *package; /* if set, it wants each path with ".dwp" added */
	const char *link; /* .gnu_debuglink's name and checksum */
	uint32_t link_checksum;
	const char *linked_from; /* the path of the file that has that link */

	struct image *found;
	struct abc_file *found_abc; /* in its place, for a BINARY_ABC */
	bool done; /* else what was found has symbols only, and the search goes on for DWARF */
	char *refusal;
	bool refusal_matters; /* even if the right file turns up */
};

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
	uint64_t inode = search->target->inode;
	struct stat status;

	if (lead != LEAD_RECORDED)
		return lead == LEAD_DIRECTED;
	if (inode && !stat(image->path, &status) && status.st_ino == inode)
		return true;
	if (search->wanted.instance != INSTANCE_UNIDENTIFIED &&
	    (!facts_get(search->lookup->facts, FACT_HOSTNAME) ||
	     (!inode && lookup_is_this_host(search->lookup))))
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
		(is_other_file(image->path, search->linked_from) &&
		 refuse(search, LEAD_GUESS,
			alloc_printf("%s is not used: its checksum is not the one that %s asks for",
				     image->path, search->path))));
}

/* Takes over @file, which may be NULL. One whose contents have changed is the last resort. */
static void take_abc(struct search *search, struct abc_file *file)
{
	if (file && (file->is_intact || !search->found_abc)) {
		abc_free(search->found_abc);
		search->found_abc = file;
		search->done = file->is_intact;
	} else {
		abc_free(file);
	}
}

static void try_abc(struct search *search, enum lead lead, const char *path)
{
	struct error why;
	struct abc_file *file = abc_open(path, &search->wanted.build_id, &why);

	if (!file && why.code != ENOENT)
		refuse(search, lead,
		       alloc_printf("%s is not used: %s%s", path, why.message,
				    why.code == ENOTSUP ?
					    "" :
					    "; give the right file with --substitute or --binary"));
	take_abc(search, file);
}

static void try_image(struct search *search, enum lead lead, const char *path)
{
	struct image *image = image_open(path);
	bool complete;

	if (!image)
		return;
	complete = search->wants_debug ? !search->target->binary || image_has_dwarf(image) :
					 image_has_code(image);
	if ((complete || (search->wants_debug && !search->found && image->has_symtab)) &&
	    is_wanted(search, image, lead)) {
		image_free(search->found);
		search->found = image;
		search->done = complete;
	} else {
		image_free(image);
	}
}

static void try_package(struct search *search, const char *beside)
{
	auto_free char *path = alloc_printf("%s.dwp", beside);
	struct image *image = image_open(path);

	search->done = image && search->package->fits(search->package->argument, image);
	if (search->done) {
		search->found = image;
	} else if (image) {
		refuse(search, LEAD_GUESS,
		       alloc_printf(
			       "%s is not used: it lacks the units of this build of %s; give the right file's folder with --debug-dir",
			       path, search->path));
		image_free(image);
	}
}

/* Takes over @path, which may be NULL. */
static void try_path(struct search *search, enum lead lead, char *path)
{
	if (path && !search->done && search->package)
		try_package(search, path);
	else if (path && !search->done)
		(search->wanted.kind == BINARY_ABC ? try_abc : try_image)(search, lead, path);
	free(path);
}

/* The last name of @path, or for an entry of an archive, the archive's with the entry. */
static const char *last_file(const char *path)
{
	const char *separator = strstr(path, ZIP_SEPARATOR);
	const char *slash =
		memrchr(path, '/', separator ? (size_t)(separator - path) : strlen(path));

	return slash ? slash + 1 : path;
}

/* The layouts of archive and distributions, of perf's cache, and of debuginfod's. */
static void try_by_id(struct search *search, const char *folder)
{
	const char *suffixes[] = { ".debug", "/debug", "",
				   search->wanted.kind == BINARY_VDSO ? "/vdso" : "/elf" };
	const struct build_id *id = &search->wanted.build_id;
	char text[BUILD_ID_TEXT_SIZE];

	if (!folder || !id->size)
		return;
	for (size_t i = search->wants_debug ? 0 : 2; i < ARRAY_SIZE(suffixes); i++)
		try_path(search, LEAD_DIRECTED, build_id_path(folder, id, suffixes[i]));
	try_path(search, LEAD_DIRECTED,
		 alloc_printf("%s/%s/%s", folder, build_id_text(id, text),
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
	static const char *const packings[] = { ".xz", ".zst", ".gz" };

	for (size_t i = 0; path && search->is_module && i < ARRAY_SIZE(packings); i++)
		try_path(search, lead, alloc_printf("%s%s", path, packings[i]));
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
	if (strstr(search->path, ZIP_SEPARATOR))
		try_place(search, LEAD_GUESS,
			  alloc_printf("%s/%s", folder, last_file(search->path)));
}

/* A file of another name may be meant for another module, so a mismatch is not worth a word. */
static void try_renamed_abc(struct search *search, const char *path)
{
	struct error why;
	struct abc_file *file = abc_open(path, &search->wanted.build_id, &why);

	if (!file && why.code == ENOTSUP)
		refuse(search, LEAD_GUESS, alloc_printf("%s is not used: %s", path, why.message));
	take_abc(search, file);
}

/* --binary may be the .abc file or its archive. */
static void try_given_abc(struct search *search)
{
	const char *given = search->lookup->options->binary, *file = last_file(search->path);
	const char *entry = strstr(file, ZIP_SEPARATOR);
	auto_free char *inside = given && entry ? alloc_printf("%s%s", given, entry) : NULL;

	if (!given)
		return;
	if (inside && !strcmp(last_file(inside), file)) {
		try_abc(search, LEAD_DIRECTED, inside);
	} else if (!strcmp(file_base_name(given), file_base_name(file))) {
		try_abc(search, LEAD_DIRECTED, given);
	} else {
		try_renamed_abc(search, given);
		if (inside && !search->done)
			try_renamed_abc(search, inside);
	}
	search->target->tried_given = search->found_abc || search->refusal;
}

static void try_given_file(struct search *search)
{
	const struct lookup_options *options = search->lookup->options;
	bool is_kernel = search->wanted.kind == BINARY_KERNEL && !search->is_module;
	const char *given = is_kernel ? options->vmlinux : options->binary;
	struct image *image = given && search->target->binary ? image_open(given) : NULL;
	struct build_id id;

	if (!image)
		return;
	id = search->wanted.id_is_hash ? image_hash(image) : image->build_id;
	if (is_kernel || !strcmp(file_base_name(given), file_base_name(search->path)) ||
	    build_id_matches(&id, &search->wanted.build_id) ||
	    (search->link && !strcmp(file_base_name(given), search->link))) {
		try_path(search, LEAD_DIRECTED, alloc_string(given));
		search->target->tried_given |= !is_kernel;
	}
	image_free(image);
}

static void try_disk(struct search *search)
{
	const struct lookup_options *options = search->lookup->options;
	auto_free char *cache = options->live ? NULL : perf_cache_folder();
	auto_free char *guests = options->live ? NULL : vm_cache_folder();
	bool is_abc = search->wanted.kind == BINARY_ABC;
	bool has_path = *search->path == '/' || !search->target->binary || is_abc;

	(is_abc ? try_given_abc : try_given_file)(search);
	vec_for_each(folder, &options->debug_dirs)
		try_folder(search, *folder);
	if (has_path)
		try_place(search, LEAD_DIRECTED, lookup_substitute(options, search->path));
	if (options->symfs) {
		auto_free char *debug = alloc_printf("%s" SYSTEM_DEBUG_FOLDER, options->symfs);

		if (has_path)
			try_place(search, LEAD_DIRECTED,
				  alloc_printf("%s%s%s", options->symfs,
					       *search->path == '/' ? "" : "/", search->path));
		try_folder(search, debug);
	}
	if (has_path)
		try_place(search, LEAD_RECORDED, alloc_string(search->path));
	if (search->wants_debug || search->wanted.kind == BINARY_KERNEL)
		try_folder(search, SYSTEM_DEBUG_FOLDER);
	try_by_id(search, cache);
	try_by_id(search, guests);
}

/* libdwfl loads the debuginfod client, and with it libcurl, only when it is first asked to fetch. */
static void try_debuginfod(struct search *search)
{
	/* The disk has been searched already, so give libdwfl no folder of its own. */
	char *no_folders = "";
	const Dwfl_Callbacks callbacks = { .debuginfo_path = &no_folders };
	const struct build_id *id = &search->wanted.build_id;
	Dwfl *session = dwfl_begin(&callbacks);
	Dwfl_Module *module = session ? dwfl_report_module(session, "", 0, 1) : NULL;
	auto_free char *name = NULL, *link = NULL;
	auto_close int fd = -1;
	void *data = NULL;
	Elf *elf = NULL;

	if (module && !dwfl_module_report_build_id(module, id->bytes, id->size, 0))
		fd = search->wants_debug ?
			     dwfl_standard_find_debuginfo(module, &data, "", 0, NULL, NULL, 0,
							  &name) :
			     dwfl_build_id_find_elf(module, &data, "", 0, &name, &elf);
	link = alloc_printf("/proc/self/fd/%d", fd);
	try_path(search, LEAD_DIRECTED, realpath(link, NULL));
	elf_end(elf);
	dwfl_end(session);
}

static struct image *run_search(struct search *search, enum reach reach)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	const struct binary *wanted = &search->wanted;

	if (reach == REACH_DISK)
		try_disk(search);
	/* A kernel's debug file is far too large to fetch unasked. */
	else if (servers && *servers && !search->lookup->options->live && wanted->build_id.size &&
		 !wanted->id_is_hash && wanted->kind != BINARY_KERNEL)
		try_debuginfod(search);
	if (search->refusal && (!(search->found || search->found_abc) || search->refusal_matters) &&
	    !search->target->warned) {
		warnings_add(search->lookup->warnings, "%s", search->refusal);
		search->target->warned = search->target->binary;
	}
	free(take_pointer(&search->refusal));
	return search->found;
}

bool is_kernel_module(const struct code *code, uint32_t binary)
{
	const struct binary *entry = &code->binaries.items[binary];

	return entry->kind == BINARY_KERNEL && is_module_path(code_text(code, entry->path));
}

static struct search search_for(const struct lookup *lookup, struct search_target *target)
{
	struct code *code = lookup->code;
	const struct binary *binary = &code->binaries.items[target->binary];
	const char *path = code_text(code, binary->path);
	bool is_module = is_kernel_module(code, target->binary);

	/* A copy may be compressed in another way, and debug files are not. */
	if (is_module && is_packed_module(path))
		path = code_text(
			code, strings_intern_bytes(code->strings, path, strrchr(path, '.') - path));
	return (struct search){ lookup, target, *binary, path, .is_module = is_module };
}

struct image *search_binary(const struct lookup *lookup, struct search_target *target,
			    enum reach reach)
{
	struct search search = search_for(lookup, target);

	if (reach == REACH_DISK && search.wanted.kind == BINARY_VDSO) {
		struct image *own = image_of_own_vdso();

		if (own && build_id_matches(&own->build_id, &search.wanted.build_id))
			return own;
		image_free(own);
	}
	return run_search(&search, reach);
}

struct abc_file *search_abc(const struct lookup *lookup, struct search_target *target)
{
	struct search search = search_for(lookup, target);

	run_search(&search, REACH_DISK);
	return search.found_abc;
}

struct image *search_debug(const struct lookup *lookup, struct search_target *target,
			   const struct image *binary, enum reach reach)
{
	struct search search = search_for(lookup, target);

	search.wants_debug = true;
	if (binary) {
		search.link = dwelf_elf_gnu_debuglink(binary->elf, &search.link_checksum);
		search.linked_from = binary->path ?: search.path;
		if (binary->build_id.size)
			search.wanted.build_id = binary->build_id;
		if (reach == REACH_DISK && strcmp(search.linked_from, search.path) != 0)
			try_debug_beside(&search, binary->path);
	}
	return run_search(&search, reach);
}

struct image *search_package(const struct lookup *lookup, uint32_t binary,
			     const struct image *dwarf, const struct package_test *test)
{
	struct search_target target = { .binary = binary };
	struct search search = search_for(lookup, &target);

	search.wants_debug = true;
	search.package = test;
	try_place(&search, LEAD_GUESS, alloc_string(dwarf->path));
	return run_search(&search, REACH_DISK);
}

const char *supplement_link(const struct image *dwarf, struct build_id *id)
{
	Elf_Data *data = elf_rawdata(section_named(dwarf->elf, ".gnu_debugaltlink", NULL), NULL);
	struct bytes link =
		data && data->d_buf ? bytes_over(data->d_buf, data->d_size) : bytes_over(NULL, 0);
	const char *path = bytes_string(&link);

	id->size = MIN(bytes_left(&link), MAX_BUILD_ID);
	bytes_copy(&link, id->size, id->bytes);
	return id->size ? path : NULL;
}

struct image *search_supplement(const struct lookup *lookup, const struct image *dwarf)
{
	struct search search = { lookup, &(struct search_target){ 0 }, .wants_debug = true };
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
