// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "util/alloc.h"
#include "util/blocking.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"

#define OLD_SUFFIX ".old"

static int cannot_write(const struct output_file *file, struct error *err)
{
	if (errno == ECANCELED || errno == EPIPE)
		return fail(err, errno, "the recording is incomplete: the reader of %s %s",
			    file->path,
			    errno == EPIPE ? "has gone" : "took nothing after the signal to stop");
	return fail(err, errno, "cannot write %s: %m; %s", file->path,
		    errno == ENOSPC || errno == EDQUOT ?
			    "free some space, or name another file with -o" :
			    "name another file with -o");
}

/* Create, fill and remove a file beside the real one. */
static int probe_folder(const struct output_file *file, struct error *err)
{
	int folder_length = (int)(file_base_name(file->path) - file->path);
	auto_free char *probe = alloc_printf("%.*s.pmccollect.XXXXXX", folder_length, file->path);
	auto_free char *old = alloc_printf("%s" OLD_SUFFIX, file->path);
	auto_close int fd = mkostemp(probe, O_CLOEXEC);
	struct stat status;

	if (fd < 0)
		return cannot_write(file, err);
	unlink(probe);
	if (file_write_all(fd, "", 1) < 0)
		return cannot_write(file, err);
	if (!lstat(old, &status) && S_ISDIR(status.st_mode) && !access(file->path, F_OK))
		return fail(err, EISDIR,
			    "cannot keep %s as %s, which is a folder; move it, or use -o",
			    file->path, old);
	return 0;
}

static int open_stream(struct output_file *file, bool is_stdout, struct error *err)
{
	file->fd = is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) :
			       blocking_open(file->path,
					     O_WRONLY | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC, 0);
	if (file->fd >= 0 && isatty(file->fd))
		return fail(err, EINVAL,
			    "a recording is binary, and %s is a terminal; name a file with -o",
			    file->path);
	/* An empty write finds a device that takes nothing, such as /dev/full. */
	return file->fd < 0 || write(file->fd, "", 0) < 0 ? cannot_write(file, err) : 0;
}

/* False if another writer has the file. A file system without locks cannot tell. */
static bool lock(int fd)
{
	return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

static int open_for_append(struct output_file *file, struct error *err)
{
	file->fd = open(file->path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	if (file->fd < 0)
		return cannot_write(file, err);
	if (!lock(file->fd))
		return fail(err, EBUSY,
			    "another process is writing %s; wait for it, or name another file",
			    file->path);
	file->size = lseek(file->fd, 0, SEEK_END);
	return 0;
}

int output_file_prepare(struct output_file *file, const char *path, bool append, struct error *err)
{
	bool is_stdout = !strcmp(path, "-");
	struct stat status = { 0 };

	*file = (struct output_file){ .path = alloc_string(is_stdout ? "standard output" : path),
				      .fd = -1,
				      .appends = append };
	if (!is_stdout && lstat(path, &status) < 0) {
		file->is_regular = true;
		if (errno != ENOENT || !*path || path[strlen(path) - 1] == '/')
			return cannot_write(file, err);
		return probe_folder(file, err);
	}
	if (S_ISLNK(status.st_mode))
		return fail(
			err, ELOOP,
			"%s is a symbolic link, and a recording is never written through one; name the file itself with -o",
			path);
	file->is_regular = S_ISREG(status.st_mode);
	if (!file->is_regular && append)
		return fail(err, EINVAL, "cannot append to %s, which is not a file", file->path);
	if (!file->is_regular)
		return open_stream(file, is_stdout, err);
	return append && status.st_size ? open_for_append(file, err) : probe_folder(file, err);
}

static int give_to_invoking_user(int fd)
{
	const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");
	uint64_t uid, gid;

	if (geteuid() || !user || !parse_u64(user, &uid))
		return 0;
	return fchown(fd, uid, group && parse_u64(group, &gid) ? (gid_t)gid : (gid_t)-1);
}

/* Returns the descriptor, or -1 with errno set. */
static int create_at_path(const struct output_file *file)
{
	auto_free char *old = alloc_printf("%s" OLD_SUFFIX, file->path);
	struct stat status;
	bool exists = !lstat(file->path, &status);

	/* An empty file is not worth the older recording that it would replace. */
	if (exists && !status.st_size && unlink(file->path) < 0)
		return -1;
	/* When appending, a file that has appeared meanwhile is another writer's, and stays. */
	if (exists && status.st_size && !file->appends && rename(file->path, old) < 0)
		return -1;
	return open(file->path, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0600);
}

/* The run has been made, so its data is worth keeping anywhere. Returns as create_at_path() does. */
static int create_refuge(struct output_file *file, int reason)
{
	const char *const folders[] = { getenv("TMPDIR"), "/var/tmp", "/tmp" };

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		auto_free char *path =
			folders[i] && *folders[i] ?
				alloc_printf("%s/pmccollect.XXXXXX.data", folders[i]) :
				NULL;
		int fd = path ? mkostemps(path, strlen(".data"), O_CLOEXEC) : -1;

		if (fd < 0)
			continue;
		file->refuge = take_pointer(&path);
		file->refuge_reason = reason;
		return fd;
	}
	errno = reason;
	return -1;
}

static int create(struct output_file *file, struct error *err)
{
	file->fd = create_at_path(file);
	if (file->fd < 0)
		file->fd = create_refuge(file, errno);
	if (file->fd < 0)
		return cannot_write(file, err);
	lock(file->fd);
	/* Some file systems have no owners, which is no reason to lose the run. */
	give_to_invoking_user(file->fd);
	return 0;
}

int output_file_make_empty(const char *path, struct error *err)
{
	scoped(output_file_close) struct output_file file;

	if (output_file_prepare(&file, path, false, err) < 0)
		return error_result(err);
	if (!file.is_regular)
		return fail(err, EINVAL, "cannot append to %s, which is not a file", file.path);
	file.fd = create_at_path(&file);
	if (file.fd < 0)
		return cannot_write(&file, err);
	give_to_invoking_user(file.fd);
	return 0;
}

int output_file_write(struct output_file *file, const byte_vec *bytes, struct error *err)
{
	struct stat status;

	if (file->fd < 0 && create(file, err) < 0)
		return error_result(err);
	if (file->is_regular && !fstat(file->fd, &status) && (uint64_t)status.st_size < file->size)
		return fail(
			err, EIO,
			"%s was truncated during the run, and is lost; name a file that nothing else writes",
			file->path);
	if (file->has_torn_tail && ftruncate(file->fd, (off_t)file->size) < 0)
		return cannot_write(file, err);
	file->has_torn_tail = false;
	/* Not O_APPEND: with it, pwrite() appends too, and on 9p the flag cannot be taken back. */
	if (file->is_regular && lseek(file->fd, (off_t)file->size, SEEK_SET) < 0)
		return cannot_write(file, err);
	if (blocking_write(file->fd, bytes->items, bytes->count) < 0) {
		cannot_write(file, err);
		file->has_torn_tail =
			file->is_regular && ftruncate(file->fd, (off_t)file->size) < 0;
		return error_result(err);
	}
	file->size += bytes->count;
	return 0;
}

int output_file_patch(struct output_file *file, off_t offset, const void *data, size_t size,
		      struct error *err)
{
	return pwrite(file->fd, data, size, offset) < 0 ? cannot_write(file, err) : 0;
}

static bool is_at_path(const struct output_file *file)
{
	struct stat ours, found;

	return !fstat(file->fd, &ours) && !lstat(file->path, &found) &&
	       ours.st_dev == found.st_dev && ours.st_ino == found.st_ino;
}

static int copy_to_refuge(struct output_file *file)
{
	auto_close int fd = create_refuge(file, ENOENT);

	if (fd < 0)
		return -1;
	give_to_invoking_user(fd);
	for (off_t offset = 0; (uint64_t)offset < file->size;) {
		if (sendfile(fd, file->fd, &offset, INT32_MAX) <= 0)
			return -1;
	}
	return 0;
}

int output_file_confirm(struct output_file *file, struct error *err)
{
	if (file->refuge)
		return fail(err, file->refuge_reason,
			    "cannot create %s (%s); the recording is kept in %s", file->path,
			    strerror(file->refuge_reason), file->refuge);
	if (!file->is_regular || file->fd < 0)
		return 0;
	/* A network file system reports failed writes only at a close, so close a duplicate. */
	if (close(dup(file->fd)) < 0)
		return cannot_write(file, err);
	if (is_at_path(file))
		return 0;
	if (copy_to_refuge(file) < 0)
		return fail(
			err, errno,
			"%s was removed during the run, and no copy could be made (%m); set TMPDIR",
			file->path);
	return fail(err, ENOENT,
		    "%s was removed or moved during the run; the recording is kept in %s",
		    file->path, file->refuge);
}

void output_file_close(struct output_file *file)
{
	release_fd(&file->fd);
	free(file->refuge);
	free(file->path);
}
