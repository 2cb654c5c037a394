// SPDX-License-Identifier: GPL-2.0-or-later
#include "history/folder.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "history/result_file.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/replacement.h"
#include "util/scope.h"

#define READ_LIMIT ((size_t)1 << 20)
#define PORTABLE_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

void history_fini(struct history *history)
{
	vec_for_each(result, &history->results)
		result_fini(result);
	vec_fini(&history->results);
	strings_fini(&history->texts);
	warnings_fini(&history->warnings);
}

/* Two benchmarks may share a folder: it is the file that says whose a result is. To be freed. */
static char *benchmark_folder(const char *path, const char *benchmark)
{
	char *folder = alloc_printf("%s/%s", path, benchmark);

	for (char *at = folder + strlen(path) + 1; *at; at++) {
		if (!strchr(PORTABLE_CHARACTERS, *at))
			*at = '_';
	}
	return folder;
}

static void load_file(struct history *history, const char *path)
{
	scoped(result_fini) struct result result = { 0 };
	auto_vec byte_vec text = { 0 };
	struct error err;

	if (file_read_all(path, READ_LIMIT, &text) < 0) {
		warnings_add(&history->warnings, "%s is left out: cannot read it: %m", path);
	} else if (result_decode(text.items, text.count, &history->texts, &result, &err) < 0) {
		warnings_add(&history->warnings, "%s is left out: %s", path, err.message);
	} else {
		vec_push(&history->results, result);
		result = (struct result){ 0 };
	}
}

/* Results are in the folders of benchmarks alone, so that a page or a README can sit above. */
static int load_folder(struct history *history, const char *path, bool is_top, struct error *err)
{
	struct dirent **entries;
	int count = scandir(path, &entries, NULL, alphasort), status = 0;

	if (count < 0)
		return fail(err, errno, "cannot read the folder %s: %m", path);
	for (int i = 0; i < count; i++) {
		auto_free struct dirent *entry = entries[i];
		auto_free char *inner = alloc_printf("%s/%s", path, entry->d_name);
		struct stat file;

		if (status < 0 || entry->d_name[0] == '.')
			continue;
		if (stat(inner, &file) < 0)
			warnings_add(&history->warnings, "%s is left out: %m", inner);
		else if (is_top && S_ISDIR(file.st_mode))
			status = load_folder(history, inner, false, err);
		else if (!is_top && S_ISREG(file.st_mode) && !fnmatch("*.xml", entry->d_name, 0))
			load_file(history, inner);
	}
	free(entries);
	return status;
}

int history_load(struct history *history, const char *path, struct error *err)
{
	if (load_folder(history, path, true, err) < 0 && err->code != ENOENT)
		return error_result(err);
	if (history->results.count)
		return 0;
	return fail(
		err, ENODATA,
		"%s has no results; add one with 'pmccollect history --add FILE --label TEXT %s'",
		path, path);
}

static int write_file(const char *folder, const struct result *result, struct error *err)
{
	scoped(replacement_fini) struct replacement file = { .fd = -1 };
	auto_free char *text = result_encode(result), *path = NULL;
	time_t seconds = (time_t)(result->added_ns / NS_PER_SECOND);
	struct tm calendar;
	char date[32];

	strftime(date, sizeof(date), "%Y%m%dT%H%M%SZ", gmtime_r(&seconds, &calendar));
	path = alloc_printf("%s/%s-%016" PRIx64 ".xml", folder, date,
			    (uint64_t)XXH64(text, strlen(text), 0));
	if (replacement_create(&file, path, DEFFILEMODE) < 0 ||
	    file_write_all(file.fd, text, strlen(text)) < 0 || replacement_commit(&file) < 0)
		return fail(err, errno, "cannot write %s: %m", path);
	return 0;
}

int history_store(const char *path, struct result *result, struct error *err)
{
	auto_free char *folder = benchmark_folder(path, result->benchmark);
	scoped(history_fini) struct history earlier = { 0 };
	bool supersedes = false;

	if (file_make_folders(path, err) < 0 || file_make_folders(folder, err) < 0 ||
	    load_folder(&earlier, folder, false, err) < 0)
		return error_result(err);
	result->added_ns = clock_read_ns(CLOCK_REALTIME);
	vec_for_each(other, &earlier.results) {
		/* This clock may be behind another runner's, or be a guest's, which starts afresh. */
		result->added_ns = MIN(MAX(result->added_ns, other->added_ns + 1), INT64_MAX);
		supersedes |= !strcmp(other->benchmark, result->benchmark) &&
			      !strcmp(other->label, result->label);
	}
	return write_file(folder, result, err) < 0 ? error_result(err) : supersedes;
}
