// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * moves WAY [PLUGIN]: puts other memory in the place of its own text, or of PLUGIN's. It then writes a
 * line, reads one, calls faults() from that memory, writes another, and stays until the end of its input.
 *
 *	anonymous, memfd	a copy in such memory
 *	late			the same, but filled only after the line is read
 *	other			different code, once PLUGIN is closed
 *	other-then-reopen	the same, and PLUGIN returns to its place once that code has run
 */
#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "faults.h"

#define EVERY_ACCESS (PROT_READ | PROT_WRITE | PROT_EXEC)

struct text {
	char *inside;
	char *start;
	size_t size;
};

static FRAME void own_run(void (*callback)(void))
{
	callback();
	NO_TAIL_CALL();
}

/* It runs at any address. */
static FRAME void touches(char *pages)
{
	touch(pages);
}

static int find_text(struct dl_phdr_info *object, size_t size, void *argument)
{
	struct text *text = argument;
	size_t page = getpagesize();

	(void)size;
	for (const ElfW(Phdr) *at = object->dlpi_phdr; at < object->dlpi_phdr + object->dlpi_phnum;
	     at++) {
		size_t into = (size_t)text->inside - object->dlpi_addr - at->p_vaddr;

		if (at->p_type != PT_LOAD || into >= at->p_memsz)
			continue;
		text->start = text->inside - into - at->p_vaddr % page;
		text->size = (at->p_vaddr % page + at->p_memsz + page - 1) / page * page;
	}
	return 0;
}

static char *map(char *at, size_t size, int access)
{
	char *got =
		mmap(at, size, access, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);

	CHECK(got != MAP_FAILED);
	return got;
}

static void replace(const struct text *text, char *copy, const char *way)
{
	if (!strcmp(way, "memfd")) {
		int file = memfd_create("text", 0);

		CHECK(write(file, copy, text->size) == (ssize_t)text->size);
		CHECK(mmap(text->start, text->size, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_FIXED,
			   file, 0) == text->start);
	} else if (!strcmp(way, "anonymous")) {
		CHECK(!mprotect(copy, text->size, EVERY_ACCESS));
		CHECK(mremap(copy, text->size, text->size, MREMAP_MAYMOVE | MREMAP_FIXED,
			     text->start) == text->start);
		CHECK(!mprotect(text->start, text->size, PROT_READ | PROT_EXEC));
	} else {
		map(text->start, text->size, EVERY_ACCESS);
	}
}

int main(int argc, char **argv)
{
	char *pages = fresh_pages();
	bool is_other = !strncmp(argv[1], "other", strlen("other"));
	void *plugin = argc > 2 ? dlopen(argv[2], RTLD_NOW) : NULL;
	struct text text = { .inside = plugin ? dlsym(plugin, "plugin_run") : (char *)own_run };
	char *copy;

	CHECK(argc == 2 + !!plugin);
	dl_iterate_phdr(find_text, &text);
	copy = memcpy(map(NULL, text.size, PROT_READ | PROT_WRITE), text.start, text.size);
	if (plugin && is_other)
		dlclose(plugin);
	replace(&text, copy, argv[1]);
	if (is_other)
		memcpy(text.inside, (char *)touches, 64);
	CHECK(write(STDOUT_FILENO, "\n", 1) == 1 && getchar() != EOF);
	if (!strcmp(argv[1], "late"))
		memcpy(text.start, copy, text.size);
	__builtin___clear_cache(text.start, text.start + text.size);
	((void (*)(void *))text.inside)(is_other ? pages : (char *)faults);
	if (strstr(argv[1], "reopen")) {
		CHECK(!munmap(text.start, text.size));
		CHECK(dlsym(dlopen(argv[2], RTLD_NOW), "plugin_run") == text.inside);
	}
	CHECK(write(STDOUT_FILENO, "\n", 1) == 1);
	while (getchar() != EOF)
		continue;
	_exit(0);
}
