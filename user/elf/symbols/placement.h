/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_SYMBOLS_PLACEMENT_H
#define ELF_SYMBOLS_PLACEMENT_H

/* Works out which file a frame is in, and at which of that file's own addresses. */

#include "elf/symbols/external.h"
#include "elf/locate/binaries.h"

struct place {
	struct binary_files *of;
	struct external *external; /* for a Mach-O file; else NULL */
	uint64_t address; /* link-time, and for a return address one byte earlier */
};

/* The offset at which to look @frame up. */
static inline uint64_t lookup_offset(const struct frame *frame)
{
	return frame->offset - (frame->kind == FRAME_RETURN);
}

/* False when no file can say anything about @frame. */
bool place_frame(struct elf_files *files, const struct frame *frame, struct place *out);

#endif
