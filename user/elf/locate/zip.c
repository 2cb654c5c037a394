// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/locate/zip.h"

#if HAVE_MINIZIP
#include <minizip/unzip.h>

#define CASE_SENSITIVE 1
#define READ_SIZE ((size_t)1 << 20)

static int read_entry(unzFile zip, const char *entry, size_t size, byte_vec *out, struct error *err)
{
	int got = 1;

	if (unzLocateFile(zip, entry, CASE_SENSITIVE) != UNZ_OK)
		return fail(err, EBADMSG, "the archive has no entry %s", entry);
	if (unzOpenCurrentFile(zip) != UNZ_OK)
		return fail(err, EBADMSG, "%s is damaged, or neither stored nor deflated", entry);
	for (out->count = 0; got > 0 && out->count < size; out->count += MAX(got, 0)) {
		size_t part = MIN(size - out->count, READ_SIZE);

		vec_reserve(out, out->count + part);
		got = unzReadCurrentFile(zip, out->items + out->count, part);
	}
	if (unzCloseCurrentFile(zip) != UNZ_OK || got < 0)
		return fail(err, EBADMSG, "%s is damaged or encrypted in the archive", entry);
	return 0;
}

int zip_read(const char *archive, const char *entry, size_t size, byte_vec *out, struct error *err)
{
	unzFile zip = unzOpen64(archive);
	int status;

	if (!zip)
		return fail(err, EBADMSG, "the archive is damaged or cut short");
	status = read_entry(zip, entry, size, out, err);
	unzClose(zip);
	return status;
}
#else
int zip_read(const char *archive maybe_unused, const char *entry maybe_unused,
	     size_t size maybe_unused, byte_vec *out maybe_unused, struct error *err)
{
	return fail(
		err, ENOTSUP,
		"this build has no minizip, which archives need; unzip it, or install libminizip-dev and build again");
}
#endif
