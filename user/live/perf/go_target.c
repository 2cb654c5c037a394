// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/perf/go_target.h"

#include <unistd.h>

#include "elf/go/module.h"
#include "elf/locate/image.h"
#include "util/alloc.h"
#include "util/scope.h"
#include "workload/proc.h"

/* Enough to see past a wrapper, such as taskset or env. */
#define MAX_WORDS 8

static bool is_go_program(const char *path)
{
	struct image *image = image_open(path);
	struct go_module module;
	bool is_go = image && go_module_find(image->elf, &module);

	image_free(image);
	return is_go;
}

/* Nothing shows beforehand what a script, a shell or make will start. */
static bool starts_other_programs(const char *path)
{
	static const char *const names[] = { "sh", "bash", "dash", "zsh", "make" };
	struct stat status;
	auto_close int fd = open_regular(path, &status);
	char start[2];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(strrchr(path, '/') + 1, names[i]))
			return true;
	}
	return fd >= 0 && read(fd, start, 2) == 2 && !memcmp(start, "#!", 2);
}

static bool may_lead_to_go(const char *path)
{
	return starts_other_programs(path) || is_go_program(path);
}

static bool word_may_lead_to_go(const char *word)
{
	auto_free char *folders = alloc_printf("%s", getenv("PATH") ?: "");
	char *rest = folders;

	if (strchr(word, '/'))
		return !access(word, X_OK) && may_lead_to_go(word);
	for (const char *folder; (folder = strsep(&rest, ":"));) {
		auto_free char *path = alloc_printf("%s/%s", *folder ? folder : ".", word);

		if (!access(path, X_OK))
			return may_lead_to_go(path);
	}
	return false;
}

static bool any_runs_go(const id_vec *pids)
{
	vec_for_each(pid, pids) {
		auto_free char *path = alloc_printf("/proc/%u/exe", *pid);

		if (is_go_program(path))
			return true;
	}
	return false;
}

bool target_may_be_go(const struct capture_options *options)
{
	id_vec everyone = { 0 };
	bool may_be_go;

	for (size_t i = 0; options->argv && i < MAX_WORDS && options->argv[i]; i++) {
		if (word_may_lead_to_go(options->argv[i]))
			return true;
	}
	if (options->all || options->cgroup)
		proc_list(&everyone);
	may_be_go = any_runs_go(&options->pids) || any_runs_go(&everyone);
	vec_fini(&everyone);
	return may_be_go;
}
