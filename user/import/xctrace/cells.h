/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IMPORT_XCTRACE_CELLS_H
#define IMPORT_XCTRACE_CELLS_H

/*
 * The values in a document's rows. A value is spelled out once, with an id, and referred to from
 * then on. Each is reduced to a struct xc_value as its element closes.
 */

#include "import/xctrace/stacks.h"
#include "import/xctrace/tables.h"

/* The elements that matter. Each comment says what ->id, and then ->number, of its value holds. */
enum xc_tag {
	XC_OTHER,
	XC_ROW,
	XC_TIME, /* from here to XC_ADDRESS, just the number */
	XC_TID,
	XC_PID,
	XC_CORE,
	XC_TIME_WEIGHT,
	XC_CYCLE_WEIGHT,
	XC_EVENT_WEIGHT,
	XC_ADDRESS,
	XC_STATE, /* the number says whether it is Blocked */
	XC_PROCESS, /* its name; its pid */
	XC_THREAD, /* its number, from xc_tables_thread() */
	XC_PATH, /* the string */
	XC_SOURCE, /* the path; the line */
	XC_BINARY, /* the catalog's binary */
	XC_FRAME, /* the catalog's frame, as a caller */
	XC_ADDRESSES, /* where they start in ->fragments, and how many */
	XC_COUNTS, /* where they start in the tables' counts, and how many */
	XC_BACKTRACE, /* from here on, the catalog's stack */
	XC_TAGGED_BACKTRACE,
	XC_KPERF_BACKTRACE,
	XC_TAG_COUNT
};

struct xc_value {
	uint64_t number;
	uint32_t id;
	uint8_t tag; /* enum xc_tag; XC_OTHER until its element closes */
	bool malformed;
};

/* An element that is open. */
struct xc_element {
	enum xc_tag tag;
	bool is_reference;
	size_t slot; /* in ->values, if it has an id; else 0 */
	struct xc_value value;
	uint32_t label; /* the part of its attributes that names it, as a string id */
	uint64_t address;
	bool has_address;
	struct xc_value parts[XC_TAG_COUNT]; /* its first child of each kind */
	struct xc_stack stack; /* from its children */
};

struct xc_cells {
	struct xc_tables *tables;
	vec_of(struct xc_value) values;
	size_t sequential_ids; /* ids up to this one are their own slots, as xctrace writes them */
	struct map other_ids;
	id_vec fragments; /* the frames of every <text-addresses>, end to end */
	struct xc_stacks stacks;
};

void xc_cells_init(struct xc_cells *cells, struct xc_tables *tables);
void xc_cells_fini(struct xc_cells *cells);

/* @element is zeroed or was used before; ->stack.frames is the caller's to free. */
int xc_element_open(struct xc_cells *cells, struct xc_element *element, const char *name,
		    const char **attributes, struct error *err);

bool xc_element_wants_text(const struct xc_element *element);

/* Work out its value from @text, which is changed, and its parts. Then give that to @parent. */
int xc_element_close(struct xc_cells *cells, struct xc_element *element, char *text,
		     struct xc_element *parent, struct error *err);

/* Add the closed @row to the last table. */
int xc_add_row(struct xc_cells *cells, const struct xc_element *row, struct error *err);

#endif
