// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/perf/go_target.h"

#include <unistd.h>

#include "elf/go/module.h"
#include "elf/locate/image.h"
#include "util/alloc.h"
#include "util/scope.h"

/* Enough to see past a wrapper, such as taskset or env. */
#define MAX_WORDS 8

static bool is_go_program(const char *path)
{
	struct image *image = access(path, X_OK) ? NULL : image_open(path);
	struct go_module module;
	bool is_go = image && go_module_find(image->elf, &module);

	image_free(image);
	return is_go;
}

static bool names_go_program(const char *word)
{
	auto_free char *folders = alloc_printf("%s", getenv("PATH") ?: "");
	char *rest = folders;

	if (strchr(word, '/'))
		return is_go_program(word);
	for (const char *folder; (folder = strsep(&rest, ":"));) {
		auto_free char *path = alloc_printf("%s/%s", *folder ? folder : ".", word);

		if (!access(path, X_OK))
			return is_go_program(path);
	}
	return false;
}

bool target_may_be_go(const struct capture_options *options)
{
	vec_for_each(pid, &options->pids) {
		auto_free char *path = alloc_printf("/proc/%u/exe", *pid);

		if (is_go_program(path))
			return true;
	}
	for (size_t i = 0; options->argv && i < MAX_WORDS && options->argv[i]; i++) {
		if (names_go_program(options->argv[i]))
			return true;
	}
	return false;
}
