/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_LOCATE_ZIP_H
#define ELF_LOCATE_ZIP_H

/* Entries of zip archives, through minizip. The path of one is ARCHIVE!/ENTRY. */

#include "util/error.h"
#include "util/vec.h"

#define ZIP_MAGIC "PK\3\4"
#define ZIP_SEPARATOR "!/"

/*
 * Replace @out with the first @size bytes of @entry, or all of a shorter one. @archive must be a
 * regular file. Fails with ENOTSUP if the build has no minizip.
 */
int zip_read(const char *archive, const char *entry, size_t size, byte_vec *out, struct error *err);

#endif
