/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_FILE_H
#define UTIL_FILE_H

#include "util/error.h"
#include "util/vec.h"

/* Write all of @data. Returns 0, or -1 with errno set. */
int file_write_all(int fd, const void *data, size_t size);

/*
 * Replace @out with the contents of @path, followed by a NUL that ->count leaves out.
 * Works on /proc and /sys. Returns 0, or -1 with errno set (EFBIG past @limit bytes).
 */
int file_read_all(const char *path, size_t limit, byte_vec *out);

/* A short text file without its trailing white space, to be freed; or NULL with errno set. */
char *file_read_text(const char *path_format, ...) printf_like(1, 2);

/* Add the numbers that name entries of @folder, such as /proc/1/task, to @numbers. */
void file_list_numbers(const char *folder, id_vec *numbers);

/* An unlinked file in $TMPDIR, open for reading and writing. */
int file_open_temporary(struct error *err);

/* A new, private folder in $TMPDIR. Its path is to be freed; NULL with @err set. */
char *file_make_temporary_folder(struct error *err);

/* Whether two paths are one name in one folder, though the file need not exist. */
bool file_is_same_place(const char *first, const char *second);

/* Create the folder @path and its missing parents. */
int file_make_folders(const char *path, struct error *err);

/* What follows the last slash of @path. */
const char *file_base_name(const char *path);

/* Whether the file that is open as @fd has lost its last name. */
bool file_is_removed(int fd);

#endif
