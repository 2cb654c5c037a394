/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_LOCATE_SOURCE_TEXT_H
#define ELF_LOCATE_SOURCE_TEXT_H

/* The lines of a source file that debug information names. */

#include <time.h>

#include "elf/locate/lookup.h"

struct source_text {
	text_vec lines; /* without their endings */
	char *path; /* of the file that was read, with links followed */
	time_t modified;
	byte_vec contents; /* private */
};

/* Look for @path through --substitute, then --symfs, then as it is. False leaves @out empty. */
bool source_text_read(const struct lookup_options *options, const char *path,
		      struct source_text *out);
void source_text_fini(struct source_text *text);

#endif
