/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_ASPT_ROWS_H
#define IMPORT_ASPT_ROWS_H

/*
 * An .aspt file, from the sampler of the ArkCompiler runtime, is a run of rows with no header. A
 * module row gives an .abc file an id, and a sample row has a stack of methods in such files.
 *
 *	rows.c		reads one row, given the sizes of the writer's word and frame
 *	survey.c	works out those sizes, which the file does not state
 *	aspt.c		turns the rows into events
 *
 * Frames keep their offsets here. The symbolizer names them: see elf/symbols/abc_names.h.
 */

#include "model/source.h"
#include "util/bytes.h"

#define ASPT_MAX_FRAMES 100 /* the sampler drops the outer frames of a deeper stack */
#define ASPT_MAX_ROW_SIZE (28 + PATH_MAX)

/* Module ids that stand for no file. */
#define ASPT_BRIDGE 1 /* the runtime's glue between interpreted and compiled code */
#define ASPT_OTHER_VM 2

extern const struct source_format aspt_format;

struct aspt_layout {
	const char *name; /* "WORD/FRAME" */
	unsigned int word_size;
	unsigned int frame_size;
};

#define ASPT_LAYOUT_COUNT 6
extern const struct aspt_layout aspt_layouts[ASPT_LAYOUT_COUNT];

enum aspt_status {
	ASPT_UNDECLARED,
	ASPT_RUNNING,
	ASPT_SUSPENDED,
	ASPT_STATUS_COUNT
};

enum aspt_row_kind {
	ASPT_MODULE,
	ASPT_SAMPLE,
	ASPT_END, /* of the file, after a whole row */
	ASPT_CUT,
	ASPT_BAD
};

struct aspt_frame {
	uint64_t method; /* its offset in the module's file */
	uint64_t module;
};

struct aspt_row {
	enum aspt_row_kind kind;
	const char *fault; /* BAD: what the row has, for a message */

	/* MODULE. */
	uint64_t module;
	uint32_t checksum;
	const char *path; /* borrowed, with no terminator; a CUT row may have the start of one */
	size_t path_length;

	/* SAMPLE. */
	uint32_t thread;
	enum aspt_status status;
	size_t depth; /* a CUT row has the frames before the cut */
	struct aspt_frame frames[ASPT_MAX_FRAMES]; /* innermost first */
};

/* Read the next row. False when it is no module or sample. */
bool aspt_row_parse(struct bytes *bytes, const struct aspt_layout *layout, struct aspt_row *row);

/* The same; when it is false, the stream stays at the start of that row. */
bool aspt_row_read(struct stream *stream, const struct aspt_layout *layout, struct aspt_row *row);

#endif
