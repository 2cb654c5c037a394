/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMU_VENDOR_FILE_H
#define PMU_VENDOR_FILE_H

/*
 * The file that scripts/make-event-table writes: "PMCEVT01", then blocks. A block is its packed and
 * unpacked sizes, as 32 bits each in little-endian order, and a zlib stream of NUL-ended texts.
 *
 * The first block is the index. For each line of the kernel's mapfile.csv, it has the pattern and
 * then, for each part, the offset of its block from the index's end. A part has VENDOR_FIELDS texts
 * for each event or metric, in the order of their structs in vendor_tables.h.
 */

#include "util/error.h"
#include "util/vec.h"

#define VENDOR_FIELDS 6

enum vendor_part {
	VENDOR_CORE_EVENTS,
	VENDOR_UNCORE_EVENTS,
	VENDOR_METRICS,
	VENDOR_PARTS
};

struct vendor_block {
	char *text;
	text_vec fields; /* they point into the text */
};

/* Fails as vendor_tables.h says, and then leaves @block empty. */
int vendor_file_read(const char *cpu_id, enum vendor_part part, struct vendor_block *block,
		     struct error *err);

#endif
