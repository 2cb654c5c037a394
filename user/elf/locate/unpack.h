/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_LOCATE_UNPACK_H
#define ELF_LOCATE_UNPACK_H

#include "util/vec.h"

/* Fill the empty @out from a whole xz, zstd or gzip file. False if it is none, or past 1 GB. */
bool unpack(const void *data, size_t size, byte_vec *out);

#endif
