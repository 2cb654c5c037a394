// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/locate/source_text.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"

#define MAX_SOURCE_SIZE ((size_t)64 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void split_lines(struct source_text *text)
{
	char *at = (char *)text->contents.items, *end = at + text->contents.count;

	if (!strncmp(at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		at += strlen(BYTE_ORDER_MARK);
	while (at < end) {
		vec_push(&text->lines, at);
		while (at < end && *at != '\n' && *at != '\r')
			at++;
		if (at[0] == '\r' && at[1] == '\n')
			*at++ = '\0';
		*at++ = '\0';
	}
}

/* Files in /proc and /sys are regular but have no size, and reading one may block. */
static bool try_path(const char *path, struct source_text *out)
{
	struct stat status;

	if (!path || stat(path, &status) < 0 || !S_ISREG(status.st_mode) || !status.st_size ||
	    file_read_all(path, MAX_SOURCE_SIZE, &out->contents) < 0)
		return false;
	out->path = realpath(path, NULL) ?: alloc_string(path);
	out->modified = status.st_mtime;
	split_lines(out);
	return true;
}

bool source_text_read(const struct lookup_options *options, const char *path,
		      struct source_text *out)
{
	auto_free char *substituted = lookup_substitute(options, path);
	auto_free char *rooted =
		options->symfs ? alloc_printf("%s/%s", options->symfs, path) : NULL;

	*out = (struct source_text){ 0 };
	return try_path(substituted, out) || try_path(rooted, out) || try_path(path, out);
}

void source_text_fini(struct source_text *text)
{
	free(text->path);
	text->path = NULL;
	vec_fini(&text->lines);
	vec_fini(&text->contents);
}
