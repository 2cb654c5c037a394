// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/locate/lookup.h"

#include <sys/utsname.h>

#include "elf/locate/image.h"
#include "elf/locate/zip.h"
#include "util/alloc.h"
#include "util/scope.h"

static bool ends_name(const char *rest)
{
	return strchr("/", *rest) || !strncmp(rest, ZIP_SEPARATOR, strlen(ZIP_SEPARATOR));
}

char *lookup_substitute(const struct lookup_options *options, const char *path)
{
	vec_for_each(rule, &options->substitutions) {
		size_t length = strcspn(*rule, "=");
		bool whole_names = length && ((*rule)[length - 1] == '/' ||
					      (strlen(path) >= length && ends_name(path + length)));

		if (whole_names && !strncmp(path, *rule, length))
			return alloc_printf("%s%s%s", *rule + length + 1,
					    (*rule)[length - 1] == '/' ? "/" : "", path + length);
	}
	return NULL;
}

static int check_path(const char *option, const char *path, bool is_folder, struct error *err)
{
	struct stat status;

	if (!path)
		return 0;
	if (stat(path, &status) < 0 || access(path, R_OK) < 0)
		return fail(err, errno, "%s %s: %m; check the path", option, path);
	if (is_folder && !S_ISDIR(status.st_mode))
		return fail(err, ENOTDIR, "%s %s: not a folder; give a single file with --binary",
			    option, path);
	return 0;
}

int lookup_check(const struct lookup_options *options, struct error *err)
{
	struct image *vmlinux;

	vec_for_each(folder, &options->debug_dirs) {
		if (check_path("--debug-dir", *folder, true, err) < 0)
			return error_result(err);
	}
	vec_for_each(rule, &options->substitutions) {
		if (**rule == '=' || !strchr(*rule, '='))
			return fail(err, EINVAL, "--substitute %s: expected OLD=NEW, two paths",
				    *rule);
	}
	if (check_path("--symfs", options->symfs, true, err) < 0 ||
	    check_path("--binary", options->binary, false, err) < 0 ||
	    check_path("--vmlinux", options->vmlinux, false, err) < 0)
		return error_result(err);
	if (options->has_slide && !options->binary && !options->vmlinux)
		return fail(err, EINVAL, "--slide needs --binary or --vmlinux, the file that slid");
	if (!options->vmlinux)
		return 0;
	vmlinux = image_open(options->vmlinux);
	if (!vmlinux)
		return fail(
			err, ENOEXEC,
			"--vmlinux %s: not an ELF file; give the vmlinux at the top of the kernel's build folder, not a boot image",
			options->vmlinux);
	image_free(vmlinux);
	return 0;
}

bool lookup_is_this_host(const struct lookup *lookup)
{
	const char *host = facts_get(lookup->facts, FACT_HOSTNAME);
	struct utsname names;

	return lookup->options->live || (host && !uname(&names) && !strcmp(host, names.nodename));
}

bool lookup_is_this_kernel(const struct lookup *lookup)
{
	const char *release = facts_get(lookup->facts, FACT_KERNEL);
	struct utsname names;

	return lookup->options->live || (lookup_is_this_host(lookup) && release && !uname(&names) &&
					 !strcmp(release, names.release));
}

char *perf_cache_folder(void)
{
	const char *folder = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (folder && *folder)
		return alloc_string(folder);
	return home && *home ? alloc_printf("%s/.debug", home) : NULL;
}

/* As cache_dir() in scripts/vm/host.py. */
char *vm_cache_folder(void)
{
	const char *folder = getenv("PMC_VM_CACHE"), *caches = getenv("XDG_CACHE_HOME");
	const char *home = getenv("HOME");

	if (folder && *folder)
		return alloc_string(folder);
	if (caches && *caches)
		return alloc_printf("%s/pmccollect", caches);
	return home && *home ? alloc_printf("%s/.cache/pmccollect", home) : NULL;
}

char *build_id_path(const char *folder, const struct build_id *id, const char *suffix)
{
	char text[BUILD_ID_TEXT_SIZE];

	build_id_text(id, text);
	return alloc_printf("%s/.build-id/%.2s/%s%s", folder, text, text + 2, suffix);
}
