/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_LOCATE_DEBUGINFOD_H
#define ELF_LOCATE_DEBUGINFOD_H

#include "model/event.h"

enum debuginfod_kind {
	DEBUGINFOD_BINARY,
	DEBUGINFOD_DEBUG
};

/* The file's path in the client's cache, to be freed. NULL at once without DEBUGINFOD_URLS. */
char *debuginfod_fetch(const struct build_id *id, enum debuginfod_kind kind);

#endif
