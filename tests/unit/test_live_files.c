// SPDX-License-Identifier: GPL-2.0-or-later
/* Files that change while they are being recorded. The "program" is a copy of libxxhash. */
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "elf/locate/binaries.h"
#include "elf/symbols/symbolizer.h"
#include "model/catalog.h"
#include "unit.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

#define FUNCTION "XXH64"
#define TOO_LARGE_TO_COPY (8 << 20)

struct scene {
	struct catalog catalog;
	struct lookup_options options;
	struct elf_files *files;
	struct symbolizer *symbolizer;
	byte_vec contents;
	uint64_t function_offset;
	char *path;
	int fd;
};

static void scene_init(struct scene *scene)
{
	void *library = dlopen("libxxhash.so.0", RTLD_NOW);
	struct error err;
	Dl_info found;

	*scene = (struct scene){ .options.live = true };
	catalog_init(&scene->catalog);
	scene->files = elf_files_new(&scene->catalog.code, &scene->catalog.facts,
				     &scene->catalog.warnings, &scene->options, &err);
	scene->symbolizer = symbolizer_new(scene->files);
	if (!library || !dladdr(dlsym(library, FUNCTION), &found))
		abort();
	scene->function_offset = (char *)found.dli_saddr - (char *)found.dli_fbase;
	file_read_all(found.dli_fname, SIZE_MAX, &scene->contents);
	dlclose(library);
	scene->path = alloc_printf("%s/live-files.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	scene->fd = mkstemp(scene->path);
	CU_ASSERT(!file_write_all(scene->fd, scene->contents.items, scene->contents.count));
}

static void scene_fini(struct scene *scene)
{
	close(scene->fd);
	unlink(scene->path);
	free(scene->path);
	vec_fini(&scene->contents);
	symbolizer_free(scene->symbolizer);
	elf_files_free(scene->files);
	catalog_fini(&scene->catalog);
}

/* Tell of a mapping as the kernel does when it has no build id to give. */
static uint32_t identify(struct scene *scene, const char *path, int fd)
{
	struct mapping map = { .start = 0x1000, .end = 0x2000, .path = path };
	struct stat status;

	fstat(fd, &status);
	map.inode = status.st_ino;
	return elf_files_identify(scene->files, getpid(), &map);
}

static bool is_named(struct scene *scene, uint32_t binary)
{
	struct code *code = &scene->catalog.code;
	struct frame frame = { .offset = scene->function_offset, .binary = binary };
	uint32_t symbol = symbolizer_symbol(scene->symbolizer, code_frame(code, &frame));

	return !strcmp(catalog_text(&scene->catalog, code->symbols.items[symbol].name), FUNCTION);
}

static void a_file_that_is_deleted_before_its_first_sample_is_named(void)
{
	scoped(scene_fini) struct scene scene;
	uint32_t binary;

	scene_init(&scene);
	binary = identify(&scene, scene.path, scene.fd);
	unlink(scene.path);
	close(take_fd(&scene.fd));
	CU_ASSERT(is_named(&scene, binary));
}

static void a_file_that_is_emptied_after_its_first_sample_is_named(void)
{
	for (int is_large = 0; is_large < 2; is_large++) {
		scoped(scene_fini) struct scene scene;
		uint32_t binary;

		scene_init(&scene);
		CU_ASSERT(!is_large || !ftruncate(scene.fd, TOO_LARGE_TO_COPY));
		binary = identify(&scene, scene.path, scene.fd);
		CU_ASSERT_PTR_NOT_NULL(elf_files_binary(scene.files, binary));
		CU_ASSERT(!ftruncate(scene.fd, 0));
		CU_ASSERT(is_named(&scene, binary));
	}
}

static void a_file_that_is_emptied_before_its_first_sample_is_missing_and_no_crash(void)
{
	scoped(scene_fini) struct scene scene;
	uint32_t binary;

	scene_init(&scene);
	binary = identify(&scene, scene.path, scene.fd);
	CU_ASSERT(!ftruncate(scene.fd, 0));
	CU_ASSERT_PTR_NULL(elf_files_binary(scene.files, binary));
	CU_ASSERT(!is_named(&scene, binary));
}

static void another_file_at_the_mappings_path_is_not_taken_for_it(void)
{
	scoped(scene_fini) struct scene scene;
	auto_close int other = memfd_create("other", 0);

	scene_init(&scene);
	CU_ASSERT(!is_named(&scene, identify(&scene, scene.path, other)));
}

static void a_memfd_is_a_binary_only_if_it_holds_one(void)
{
	scoped(scene_fini) struct scene scene;
	auto_close int program = memfd_create("program", 0), jit = memfd_create("jit", 0);
	uint32_t binary;

	scene_init(&scene);
	CU_ASSERT(!file_write_all(program, scene.contents.items, scene.contents.count));
	CU_ASSERT(is_named(&scene, identify(&scene, "/memfd:program (deleted)", program)));
	CU_ASSERT(!ftruncate(jit, 4096));
	binary = identify(&scene, "/memfd:jit (deleted)", jit);
	ASSERT_U64(scene.catalog.code.binaries.items[binary].kind, BINARY_ANONYMOUS);
}

static int remove_entry(const char *path, const struct stat *status maybe_unused,
			int type maybe_unused, struct FTW *walk maybe_unused)
{
	return remove(path);
}

/* The client makes its cache folder when it is first asked. The "server" is an absent folder. */
static bool asks_debuginfod(bool live)
{
	scoped(scene_fini) struct scene scene;
	const struct build_id id = { .size = 20, .bytes = { 1 } };
	struct mapping map = { .end = 0x1000, .path = "/absent", .build_id = &id };
	auto_free char *server = NULL, *cache = NULL;

	scene_init(&scene);
	scene.options.live = live;
	server = alloc_printf("file://%s.server", scene.path);
	cache = alloc_printf("%s.cache", scene.path);
	setenv("DEBUGINFOD_URLS", server, true);
	setenv("DEBUGINFOD_CACHE_PATH", cache, true);
	CU_ASSERT(!is_named(&scene, elf_files_identify(scene.files, getpid(), &map)));
	unsetenv("DEBUGINFOD_URLS");
	return nftw(cache, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0;
}

static void debuginfod_is_asked_by_a_report_and_never_while_recording(void)
{
	CU_ASSERT(!asks_debuginfod(true));
	CU_ASSERT(asks_debuginfod(false));
}

static size_t open_file_count(void)
{
	DIR *folder = opendir("/proc/self/fd");
	size_t count = 0;

	while (folder && readdir(folder))
		count++;
	if (folder)
		closedir(folder);
	return count;
}

static size_t mappings_of(const char *path)
{
	auto_free char *maps = file_read_text("/proc/self/maps");
	size_t count = 0;

	for (const char *at = maps; at && (at = strstr(at, path)); at++)
		count++;
	return count;
}

static void many_binaries_take_no_descriptors_and_a_bounded_number_of_mappings(void)
{
	scoped(scene_fini) struct scene scene;
	uint32_t first = 0;
	size_t before;

	scene_init(&scene);
	before = open_file_count();
	for (unsigned int i = 0; i < MAX_PINNED + 100; i++) {
		auto_free char *path = alloc_string(scene.path);
		uint32_t binary;

		/* Each spelling of the path counts as another binary. */
		for (unsigned int bit = 1; bit <= MAX_PINNED; bit *= 2) {
			auto_free char *shorter = path;

			path = alloc_printf("%s%s", i & bit ? "/." : "//", shorter);
		}
		binary = identify(&scene, path, scene.fd);
		first = first ? first : binary;
	}
	ASSERT_U64(open_file_count(), before);
	ASSERT_U64(mappings_of(file_base_name(scene.path)), MAX_PINNED);
	CU_ASSERT(is_named(&scene, first));
}

UNIT_MAIN(TEST(a_file_that_is_deleted_before_its_first_sample_is_named),
	  TEST(a_file_that_is_emptied_after_its_first_sample_is_named),
	  TEST(a_file_that_is_emptied_before_its_first_sample_is_missing_and_no_crash),
	  TEST(another_file_at_the_mappings_path_is_not_taken_for_it),
	  TEST(a_memfd_is_a_binary_only_if_it_holds_one),
	  TEST(debuginfod_is_asked_by_a_report_and_never_while_recording),
	  TEST(many_binaries_take_no_descriptors_and_a_bounded_number_of_mappings))
