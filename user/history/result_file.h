/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HISTORY_RESULT_FILE_H
#define HISTORY_RESULT_FILE_H

/* A result as XML. docs/history.md describes the format, which every later release must read. */

#include "history/result.h"
#include "util/error.h"

#define RESULT_VERSION 1
#define RESULT_MAX_BYTES 19000 /* under 20,000 even if git ends its lines with CRLF */

/* The file's text, to be freed. The functions that do not fit are left out. */
char *result_encode(const struct result *result);

/* Fails with ENOTSUP if the build has no expat. Call result_fini() either way. */
int result_decode(const void *data, size_t size, struct strings *texts, struct result *out,
		  struct error *err);

/* Fails if this build cannot decode results. */
int result_check_support(struct error *err);

#endif
