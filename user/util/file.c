// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/file.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "util/alloc.h"
#include "util/parse.h"
#include "util/scope.h"

#define TEXT_LIMIT ((size_t)16 << 20)
#define READ_SIZE 4096

int file_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (written < 0)
			return -1;
		done += written;
	}
	return 0;
}

bool file_is_removed(int fd)
{
	struct stat status;

	return fstat(fd, &status) < 0 || (S_ISREG(status.st_mode) && !status.st_nlink);
}

int file_read_all(const char *path, size_t limit, byte_vec *out)
{
	auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	ssize_t got;

	out->count = 0;
	if (fd < 0)
		return -1;
	if (!fstat(fd, &status))
		vec_reserve(out, MIN((size_t)status.st_size, limit) + READ_SIZE + 1);
	do {
		vec_reserve(out, out->count + READ_SIZE + 1);
		got = TEMP_FAILURE_RETRY(
			read(fd, out->items + out->count, out->capacity - out->count - 1));
		if (got < 0)
			return -1;
		out->count += got;
		if (out->count > limit) {
			errno = EFBIG;
			return -1;
		}
	} while (got);
	out->items[out->count] = '\0';
	return 0;
}

char *file_read_text(const char *path_format, ...)
{
	auto_vec byte_vec text = { 0 };
	auto_free char *path = NULL;
	va_list args;

	va_start(args, path_format);
	path = alloc_vprintf(path_format, args);
	va_end(args);
	if (file_read_all(path, TEXT_LIMIT, &text) < 0)
		return NULL;
	while (text.count && isspace(text.items[text.count - 1]))
		text.items[--text.count] = '\0';
	return take_pointer(&text.items);
}

void file_list_numbers(const char *folder, id_vec *numbers)
{
	DIR *entries = opendir(folder);
	uint64_t number;

	if (!entries)
		return;
	for (const struct dirent *entry; (entry = readdir(entries));) {
		if (parse_u64(entry->d_name, &number))
			vec_push(numbers, number);
	}
	closedir(entries);
}

static const char *temporary_root(void)
{
	const char *variable = getenv("TMPDIR");

	return variable && *variable ? variable : "/tmp";
}

int file_open_temporary(struct error *err)
{
	const char *folder = temporary_root();
	auto_free char *path = alloc_printf("%s/pmccollect.XXXXXX", folder);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		return fail(err, errno,
			    "cannot create a file in %s: %m; set TMPDIR to another folder", folder);
	unlink(path);
	return fd;
}

char *file_make_temporary_folder(struct error *err)
{
	auto_free char *path = alloc_printf("%s/pmccollect.XXXXXX", temporary_root());

	if (mkdtemp(path))
		return take_pointer(&path);
	error_set(err, errno, "cannot create a folder in %s: %m; set TMPDIR to another one",
		  temporary_root());
	return NULL;
}

static bool stat_folder_of(const char *path, struct stat *status)
{
	auto_free char *folder = alloc_printf("%.*s.", (int)(file_base_name(path) - path), path);

	return !stat(folder, status);
}

bool file_is_same_place(const char *first, const char *second)
{
	struct stat a, b;

	return !strcmp(file_base_name(first), file_base_name(second)) &&
	       stat_folder_of(first, &a) && stat_folder_of(second, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

int file_make_folders(const char *path, struct error *err)
{
	auto_free char *partial = alloc_printf("%s/", path);
	struct stat status;

	for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(partial, 0777) < 0 && errno != EEXIST)
			return fail(err, errno, "cannot create the folder %s: %m", partial);
		*slash = '/';
	}
	if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
		return fail(err, ENOTDIR, "%s is not a folder; name another", path);
	return 0;
}

const char *file_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}
