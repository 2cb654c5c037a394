// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/replacement.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "util/alloc.h"
#include "util/blocking.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/scope.h"

/* @name, in the folder of the file that is being replaced. */
static char *beside(const struct replacement *replacement, const char *name)
{
	const char *path = replacement->path;

	return alloc_printf("%.*s%s", (int)(file_base_name(path) - path), path, name);
}

static char *temporary_name(const struct replacement *replacement)
{
	auto_free char *name = alloc_printf(".pmccollect.%x.%llx", getpid(),
					    (unsigned long long)clock_monotonic_ns());

	return beside(replacement, name);
}

int replacement_create(struct replacement *replacement, const char *path, mode_t mode)
{
	auto_free char *folder = NULL, *name = NULL;

	*replacement = (struct replacement){ .fd = -1, .path = alloc_string(path) };
	folder = beside(replacement, ".");
	/* A file without a name leaves nothing behind if we are killed. Naming it needs /proc. */
	if (!access("/proc/self/fd", F_OK))
		replacement->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
	if (replacement->fd >= 0)
		return 0;
	name = temporary_name(replacement);
	replacement->fd = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
	if (replacement->fd < 0)
		return -1;
	replacement->temporary = take_pointer(&name);
	return 0;
}

/* A path such as /dev/stdout is written in place: its holder would not see a new file. */
static bool names_descriptor(const char *path)
{
	return !fnmatch("/dev/std*", path, 0) || !fnmatch("*/fd/[0-9]*", path, 0);
}

static int replace_existing(struct replacement *replacement, const char *path,
			    const struct stat *old)
{
	auto_free char *real = realpath(path, NULL);
	struct error ignored;

	if (!real)
		return -1;
	/* The file can be writable in a folder that is not: it is then overwritten at the end. */
	if (replacement_create(replacement, real, 0600) < 0) {
		if (errno != EACCES && errno != EROFS)
			return -1;
		replacement->fd = file_open_temporary(&ignored);
		return replacement->fd < 0 ? -1 : 0;
	}
	/* Only root can give a file away, and some file systems have neither owners nor modes. */
	if (fchown(replacement->fd, old->st_uid, old->st_gid) < 0 &&
	    fchown(replacement->fd, -1, old->st_gid) < 0)
		fchmod(replacement->fd, old->st_mode & (S_IRWXU | S_IRWXO));
	else
		fchmod(replacement->fd, old->st_mode & ACCESSPERMS);
	return 0;
}

int replacement_open(struct replacement *replacement, const char *path)
{
	struct stat status;

	*replacement = (struct replacement){ .fd = -1 };
	if (*path && path[strlen(path) - 1] != '/' && lstat(path, &status) < 0 && errno == ENOENT)
		return replacement_create(replacement, path, DEFFILEMODE);
	if (!stat(path, &status) && S_ISREG(status.st_mode) && !names_descriptor(path))
		return eaccess(path, W_OK) < 0 ? -1 : replace_existing(replacement, path, &status);
	replacement->fd = blocking_open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC,
					DEFFILEMODE);
	return replacement->fd < 0 ? -1 : 0;
}

static int move_into_place(struct replacement *replacement)
{
	if (!replacement->temporary) {
		auto_free char *unnamed = alloc_printf("/proc/self/fd/%d", replacement->fd);
		auto_free char *name = temporary_name(replacement);

		if (linkat(AT_FDCWD, unnamed, AT_FDCWD, name, AT_SYMLINK_FOLLOW) < 0)
			return -1;
		replacement->temporary = take_pointer(&name);
	}
	if (rename(replacement->temporary, replacement->path) < 0)
		return -1;
	free(take_pointer(&replacement->temporary));
	free(take_pointer(&replacement->path));
	replacement->is_in_place = true;
	return 0;
}

static int copy_into_place(const struct replacement *replacement)
{
	auto_close int fd = open(replacement->path, O_WRONLY | O_TRUNC | O_NOFOLLOW | O_CLOEXEC);
	ssize_t sent = fd;
	off_t offset = 0;

	while (fd >= 0 && (sent = sendfile(fd, replacement->fd, &offset, INT32_MAX)) > 0)
		continue;
	return sent < 0 ? -1 : close(take_fd(&fd));
}

int replacement_commit(struct replacement *replacement)
{
	/* A network file system reports failed writes only at a close, so close a duplicate. */
	if (close(dup(replacement->fd)) < 0)
		return -1;
	if (replacement->is_in_place && file_is_removed(replacement->fd)) {
		errno = ENOENT;
		return -1;
	}
	if (!replacement->path || !move_into_place(replacement))
		return 0;
	/* The file is a mount point, or its folder is not ours to change: overwrite it instead. */
	if (errno == EBUSY || errno == EXDEV || errno == EPERM || errno == EACCES || errno == EROFS)
		return copy_into_place(replacement);
	return -1;
}

void replacement_fini(struct replacement *replacement)
{
	release_fd(&replacement->fd);
	if (replacement->temporary)
		unlink(replacement->temporary);
	free(take_pointer(&replacement->temporary));
	free(take_pointer(&replacement->path));
}
